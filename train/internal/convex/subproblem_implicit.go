package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/scratch"
)

// An implicit Hessian is that of the mean loss in all the parameters, where too many are in
// use to keep a matrix. Each product with it is a pass over the data.
type implicit struct {
	*Problem
	curvature kernel.Matrix           // of each of this machine's rows
	memory    *scratch.Array[float64] // of the curvature
	// For each parameter, the Hessian's diagonal entry, and its entry with a constant input
	// over the root of that input's own.
	diagonal, common []float64
}

func (p *Problem) newImplicit(theta []float64) (*implicit, error) {
	inputs, outputs := p.X.Inputs(), p.Outputs
	memory, err := design.PerRow[float64](p.X.Rows(), outputs)
	if err != nil {
		return nil, err
	}
	rows := p.X.Rows().Table.Rows()
	h := &implicit{Problem: p, memory: memory, curvature: kernel.Matrix{Data: memory.Values, Rows: outputs, Cols: rows, Stride: rows}}
	sums := kernel.NewMatrix(outputs, 2*inputs+1)
	err = p.X.Mean(sums.Data, 2*p.passCost(), func(t *design.Tile, sums []float64) {
		d, weight := p.curvature(t, theta), t.Scratch()
		for k := range outputs {
			copy(h.curvature.Row(k)[t.First:], d.Row(k))
			pairWeight(weight, t, d, k, k)
			t.AddSquares(sums[:inputs], weight)
			t.AddMulT(sums[inputs:], asRow(weight))
			sums[2*inputs] += kernel.Sum(weight)
			sums = sums[2*inputs+1:]
		}
	})
	h.diagonal, h.common = make([]float64, p.size()), make([]float64, p.size())
	for i := range h.diagonal {
		row, j := sums.Row(i%outputs), i/outputs
		h.diagonal[i], h.common[i] = row[j], row[inputs+j]/math.Sqrt(max(row[2*inputs], 1e-300))
	}
	return h, err
}

func (h *implicit) times(dst, v []float64) error {
	return h.X.Mean(dst, h.passCost(), func(t *design.Tile, sums []float64) {
		change := h.product(t, v)
		bend(change, h.curvature.Slice(0, h.Outputs, t.First, t.First+t.Rows), t.Scratch())
		addWeighted(sums, t, change)
	})
}

// A preconditioner takes the free inputs as independent about their means, and inverts that
// diagonal plus rank one by Sherman and Morrison's formula.
type preconditioner struct {
	*implicit
	inverse []float64 // of the diagonal; 0 holds a coordinate still
}

func (m preconditioner) solve(dst, v []float64) {
	kernel.Mul(dst, v, m.inverse)
	for k := range m.Outputs {
		along, length := 0.0, 1.0
		for i := k; i < len(v); i += m.Outputs {
			along, length = along+m.common[i]*dst[i], length+m.common[i]*m.common[i]*m.inverse[i]
		}
		for i := k; i < len(v); i += m.Outputs {
			dst[i] -= along / length * m.common[i] * m.inverse[i]
		}
	}
}

// solveImplicit alternates conjugate gradients among the coordinates that no wall holds with
// a search that stops them at their walls, until the slopes have fallen by the accuracy wanted.
func (s *subproblem) solveImplicit(accuracy float64) error {
	const rounds = 50
	n, goal := len(s.d), 0.0
	m, pull := preconditioner{s.implicit, make([]float64, n)}, make([]float64, n)
	for round := range rounds {
		size, leaving := s.survey(pull, m.inverse)
		if round == 0 {
			goal = accuracy * size
		}
		if !(size > goal) {
			break
		}
		// While walls are still being left, a precise step would be wasted.
		gain := max(goal/size/2, min(0.2, leaving), s.fallToNoise(pull)/2, 1e-4)
		step, bent, err := s.freeStep(m, pull, gain)
		if err != nil {
			return err
		}
		if moved, err := s.searchWalls(step, bent, pull); !moved || err != nil {
			return err
		}
	}
	return nil
}

// survey sets each coordinate's steepest slope, and its inverse curvature if it is free to
// move. It returns the slopes' length, and the share of that on walls.
func (s *subproblem) survey(pull, inverse []float64) (size, leaving float64) {
	for j := range pull {
		pull[j], inverse[j] = 0, 0
		if s.resting(j) || s.curvature(j) == 0 {
			continue
		}
		own, common := s.implicit.diagonal[j], s.implicit.common[j]
		pull[j], inverse[j] = s.terms[j].steepest(s.d[j], s.slope[j]), 1/(max(own-common*common, 1e-4*own)+s.ridge[j])
		square := max(0, math.Abs(pull[j])-s.noise[j])
		square *= square / s.curvature(j)
		if size += square; s.terms[j].onWall(s.d[j]) {
			leaving += square
		}
	}
	return math.Sqrt(size), math.Sqrt(leaving / size)
}

// fallToNoise returns the factor that would bring every slope within its rounding.
func (s *subproblem) fallToNoise(pull []float64) float64 {
	fall := 1.0
	for j, slope := range pull {
		if slope != 0 {
			fall = min(fall, s.noise[j]/math.Abs(slope))
		}
	}
	return fall
}

// freeStep returns a step that shrinks the free coordinates' slopes by gain, and the
// curvature times that step.
func (s *subproblem) freeStep(m preconditioner, pull []float64, gain float64) (step, bent []float64, err error) {
	const iterations = 100
	c, bent := newConjugate(make([]float64, len(pull)), pull), make([]float64, len(pull))
	for range iterations {
		m.solve(c.solved, c.residual)
		if c.aim(c.solved); c.within(gain * gain) {
			break
		}
		if err := s.times(c.product, c.direction); err != nil {
			return nil, nil, err
		}
		// With more free coordinates than rows, some directions are flat.
		length := c.size / max(c.curvature(), 1e-6*c.size)
		c.move(length)
		kernel.Axpy(bent, length, c.product)
		if length >= 1e6 || s.overshoot(c.step, pull) > 0.3 {
			break
		}
	}
	return c.step, bent, nil
}

// stop returns where a coordinate ends that is told to move by change. From a wall it may
// only go downhill.
func (s *subproblem) stop(j int, change, pull float64) float64 {
	t, from := &s.terms[j], s.d[j]
	if change == 0 || t.onWall(from) && change*pull > 0 {
		return from
	}
	if wall := t.wall(from, change); (from+change-wall)*change > 0 {
		return wall
	}
	return from + change
}

// overshoot returns the share of a step's length that walls would cut off.
func (s *subproblem) overshoot(step, pull []float64) float64 {
	var cut, all float64
	for j, change := range step {
		if change != 0 {
			lost := s.d[j] + change - s.stop(j, change, pull[j])
			cut, all = cut+lost*lost*s.curvature(j), all+change*change*s.curvature(j)
		}
	}
	return math.Sqrt(cut / all)
}

// searchWalls takes as much of a step, stopped at the walls, as lowers the objective.
func (s *subproblem) searchWalls(step, bent, pull []float64) (moved bool, err error) {
	const tries = 20
	to, change, product := make([]float64, len(pull)), make([]float64, len(pull)), make([]float64, len(pull))
	for share := 1.0; share > 1.0/(1<<tries); share /= 3 {
		stopped := false
		for j, full := range step {
			to[j] = s.stop(j, share*full, pull[j])
			change[j], stopped = to[j]-s.d[j], stopped || to[j] != s.d[j]+share*full
		}
		if kernel.Scale(product, share, bent); stopped {
			if err := s.times(product, change); err != nil {
				return false, err
			}
		}
		if kernel.Dot(change, pull)+kernel.Dot(change, product)/2 < 0 {
			copy(s.d, to)
			kernel.Axpy(s.slope, 1, product)
			return true, nil
		}
	}
	return false, nil
}
