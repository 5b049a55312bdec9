package smoothness

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/train/internal/glm"
)

// An expansion is the mean loss to first order about a point.
type expansion struct {
	theta, grad []float64
	loss        float64
	// The means of the rows' squared slopes and of their curvatures, whose ratio is the dispersion.
	squares, curvature float64
	curvatures         []float64 // the mean for each output
}

// moveTo takes the value and the gradient from the graph, and keeps each row's curvature.
func (s *search) moveTo(theta []float64) (err error) {
	s.expansion = expansion{theta: theta, grad: make([]float64, len(theta))}
	s.loss, err = s.risk.MeanLoss(curvaturePass{s}, s.grad, theta)
	return err
}

// A curvaturePass is a source of tiles for the graph that completes the expansion on its way.
type curvaturePass struct{ *search }

func (s curvaturePass) Mean(mean []float64, cost float64, add func(*design.Tile, []float64)) error {
	sums := make([]float64, 1+s.Outputs+len(mean))
	err := s.X.Mean(sums, 2*cost, func(t *design.Tile, sums []float64) {
		add(t, sums[1+s.Outputs:])
		z, weighted := s.Scores(t, s.theta), t.Scratch()
		slopes, curvatures := s.Slopes(t, z), s.OwnCurvatures(t, z)
		for k := range s.Outputs {
			kernel.Mul(weighted, slopes.Row(k), t.Weight)
			sums[0] += kernel.Dot(weighted, slopes.Row(k))
			sums[1+k] += kernel.Sum(curvatures.Row(k))
			copy(s.curvaturesOf(t, k), curvatures.Row(k))
		}
	})
	s.squares, s.curvatures = sums[0]/float64(s.Outputs), sums[1:][:s.Outputs]
	s.curvature = kernel.Sum(s.curvatures) / float64(s.Outputs)
	copy(mean, sums[1+s.Outputs:])
	return err
}

func (s *search) curvaturesOf(t *design.Tile, output int) []float64 {
	return s.rowCurvatures.Values[t.First*s.Outputs+output*t.Rows:][:t.Rows]
}

// A curvature is the Hessian of one output's loss: those between the classes of a softmax are left out.
// To halve its memory it lies above the diagonal of a matrix, and its factor with the penalties below.
type curvature struct {
	matrix   kernel.Matrix
	diagonal []float64
	factor   *linalg.Cholesky
}

// takeHessians takes them at the expansion's point. Most rows are far from any one of several
// classes, and are passed over for it.
func (s *search) takeHessians() error {
	const negligible = 0.1 // beside the mean curvature
	n := s.X.Inputs()
	for k := range s.hessians {
		h := &s.hessians[k]
		if h.diagonal == nil {
			h.matrix, h.diagonal = kernel.NewMatrix(n, n), make([]float64, n)
		}
		err := s.X.MeanGram(h.matrix.Data, s.X.Subset(s.Inputs(nil)), func(t *design.Tile, _ []float64) []float64 {
			d := s.curvaturesOf(t, k)
			for i := 0; i < len(d) && s.Outputs > 1; i++ {
				if d[i] < negligible*s.curvatures[k]*t.Weight[i] {
					d[i] = 0
				}
			}
			return d
		})
		if err != nil {
			return err
		}
		for j := range n {
			h.diagonal[j] = h.matrix.Row(j)[j]
		}
		linalg.MirrorUp(h.matrix)
	}
	s.takenAt = s.theta
	return nil
}

// along returns vᵀ·H·v.
func (h *curvature) along(v []float64) (total float64) {
	for j, x := range v {
		total += x * (x*h.diagonal[j] + 2*kernel.Dot(h.matrix.Row(j)[j+1:], v[j+1:]))
	}
	return total
}

// drift returns the mean square of the scores' changes since the Hessians were taken.
func (s *search) drift() (drift float64) {
	moved := make([]float64, len(s.theta))
	kernel.Sub(moved, s.theta, s.takenAt)
	for k := range s.hessians {
		drift += s.hessians[k].along(column(moved, k, s.Outputs))
	}
	return drift / kernel.Sum(s.curvatures)
}

// A posterior is the inverse of one output's Hessian with the penalties, within each prior's run.
type posterior struct {
	blocks []kernel.Matrix
	rank   int
}

// posterior also leaves that Hessian factored.
func (s *search) posterior(output int) posterior {
	h, n := &s.hessians[output], s.X.Inputs()
	linalg.MirrorDown(h.matrix)
	for j, diagonal := range h.diagonal {
		h.matrix.Row(j)[j] = diagonal
	}
	s.Penalty.AddHessian(h.matrix, s.Inputs(nil))
	h.factor = linalg.Factor(s.X.Rows().Pool, h.matrix, 1e-13)
	result := posterior{blocks: make([]kernel.Matrix, len(s.priors)), rank: n - len(h.factor.Dependent())}
	h.factor.SetInverseRoot(s.root)
	s.X.Rows().Pool.Run(len(s.priors), func(_, i int) {
		p := s.priors[i]
		result.blocks[i] = kernel.NewMatrix(p.Size, p.Size)
		kernel.AddGram(result.blocks[i], s.root.Slice(p.First, p.First+p.Size, p.First, n))
		linalg.MirrorUp(result.blocks[i])
	})
	return result
}

// newtonStep returns what to take from the expansion's point, and how far the objective would then
// fall. Several classes bear on each other, so their own factors only precondition conjugate gradients.
func (s *search) newtonStep(inverse linalg.Operator) (step []float64, decrease float64, err error) {
	const mostProducts, enough = 30, 0.05 // the latter a share of the first squared residual
	slope, step := slices.Clone(s.grad), make([]float64, len(s.theta))
	s.Penalty.AddTimes(slope, s.theta)
	if s.Outputs == 1 {
		err = inverse(step, slope)
		return step, kernel.Dot(step, slope) / 2, err
	}
	cg, err := linalg.NewCG(step, slices.Clone(slope), func(dst, v []float64) error { return s.Times(dst, s.theta, v) }, inverse)
	for first, i, moved := cg.Size, 0, true; moved && err == nil && i < mostProducts && cg.Size > enough*first; i++ {
		moved, err = cg.Step()
	}
	return step, kernel.Dot(step, slope) / 2, err
}

// inverse returns what multiplies by about the inverse of the objective's Hessian.
func (s *search) inverse() func(dst, v []float64) error {
	hessians, pool := s.hessians, s.X.Rows().Pool
	return func(dst, v []float64) error {
		copy(dst, v)
		centre(dst, len(hessians))
		solved := make([][]float64, len(hessians))
		pool.Run(len(hessians), func(_, k int) {
			solved[k] = column(dst, k, len(hessians))
			hessians[k].factor.Solve(solved[k], solved[k])
		})
		for k := range solved {
			glm.Interleave(dst, solved[k], k)
		}
		centre(dst, len(hessians))
		return nil
	}
}

// centre gives each input's values for several outputs a sum of zero. Softmax is blind to that shift,
// and the penalties are least there.
func centre(v []float64, outputs int) {
	for own := range slices.Chunk(v, outputs) {
		if outputs > 1 {
			kernel.Standardize(own, own, kernel.Sum(own)/float64(outputs), 1)
		}
	}
}

// column returns one output's values, of those that all the outputs have for each input.
func column(all []float64, output, outputs int) []float64 {
	values := make([]float64, len(all)/outputs)
	for j := range values {
		values[j] = all[j*outputs+output]
	}
	return values
}
