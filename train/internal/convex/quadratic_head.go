package convex

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A block is the Gram matrix of a rough Hessian's head. At first all outputs share one. Where
// the classes look very different, as the pixels of digits do, each needs its own.
type block struct {
	matrix   kernel.Matrix // the factor below the diagonal, and the Gram matrix above it
	diagonal []float64     // the Gram matrix's
	factor   *linalg.Cholesky
}

// ownRows is how many rows for each input go into an output's own block.
const ownRows = 6

// chooseHead takes the dense inputs and, if rows have few others, the commonest of those.
// Of more dense inputs than can be factored, a part would be no use.
func (r *rough) chooseHead() {
	const commonest, fewEntries = 400, 24
	order, size := upTo(r.X.Inputs()), r.X.DenseInputs()
	switch {
	case size > r.mostDense && r.X.Intercept():
		size = 1
	case size > r.mostDense:
		size = 0
	case r.X.Intercept() && r.X.Entries-float64(size) <= fewEntries:
		for j := range r.total {
			r.total[j] = kernel.Sum(r.squares[j*r.Outputs:][:r.Outputs])
		}
		slices.SortStableFunc(order[size:], func(a, b int) int { return cmp.Compare(r.total[b], r.total[a]) })
		size = min(size+commonest, len(order))
	}
	slices.Sort(order[:size])
	r.head, r.inHead, r.scale = r.X.Subset(order[:size]), make([]float64, size), kernel.NewMatrix(r.Outputs, size)
	r.blocks = []block{{matrix: kernel.NewMatrix(size, size)}}
}

func (r *rough) shared() bool { return len(r.blocks) == 1 }

// every says how sparse a sample of the rows the head is taken from.
func (r *rough) every(blocks int) int {
	return max(1, r.X.Count/max(8192, 2*ownRows*blocks*len(r.inHead)))
}

// headCost returns the time of taking and factoring so many blocks, in passes over the data.
func (r *rough) headCost(blocks int) float64 {
	size, rows := float64(len(r.inHead)), float64(r.X.Count/r.every(blocks))
	each := rows * r.X.GramCost(r.head)
	if blocks > 1 {
		each = rows*r.passCost()/4 + min(rows, ownRows*size)*r.X.GramCost(r.head)
	}
	return float64(blocks) * (each + size*size*size/2) / (r.passCost() * float64(r.X.Count))
}

// separable reports whether the outputs could have blocks of their own.
func (r *rough) separable() bool {
	size := len(r.inHead)
	return r.Outputs > 1 && r.shared() && 2*size > r.X.Inputs() && r.Outputs*size*size <= r.spare(3)
}

func (r *rough) separate() {
	for size := len(r.inHead); len(r.blocks) < r.Outputs; {
		r.blocks = append(r.blocks, block{matrix: kernel.NewMatrix(size, size)})
	}
}

func (r *rough) measureHead(theta []float64) error {
	if len(r.inHead) == 0 {
		return nil
	}
	r.head.Single = r.singleSuffices(len(r.inHead))
	rows, err := r.X.Sample(r.every(len(r.blocks)))
	if err != nil {
		return err
	}
	if rows.Count == 0 {
		rows = r.X
	}
	weigh := func(t *design.Tile, _ int) []float64 { return meanRow(r.ownCurvature(t, theta)) }
	if !r.shared() {
		drawn, err := r.draw(rows, theta)
		if err != nil {
			return err
		}
		weigh = func(t *design.Tile, k int) []float64 { return drawn[t.First/rows.TileRows()].Row(k) }
	}
	for k := range r.blocks {
		b := &r.blocks[k]
		err := rows.MeanGram(b.matrix.Data, r.head, func(t *design.Tile, _ []float64) []float64 { return weigh(t, k) })
		if err != nil {
			return err
		}
		mirror(b.matrix)
		b.diagonal = diagonalOf(b.matrix)
	}
	return nil
}

// meanRow overwrites d's first row with the mean of them all.
func meanRow(d kernel.Matrix) []float64 {
	for k := 1; k < d.Rows; k++ {
		kernel.Axpy(d.Row(0), 1, d.Row(k))
	}
	kernel.Scale(d.Row(0), 1/float64(d.Rows), d.Row(0))
	return d.Row(0)
}

// draw returns each tile's curvatures, thinned out at random and without bias. Long rows hold
// the rare values, and so are likelier to stay.
func (r *rough) draw(rows *design.Matrix, theta []float64) ([]kernel.Matrix, error) {
	drawn := make([]kernel.Matrix, rows.Rows().Table.Rows()/rows.TileRows()+1)
	return drawn, rows.Each(r.passCost(), func(t *design.Tile) {
		d, kept := r.ownCurvature(t, theta), kernel.NewMatrix(r.Outputs, t.Rows)
		square, rng := t.Scratch(), rand.New(rand.NewPCG(uint64(t.First), 0))
		t.Squares(square)
		for k, mass := range r.mass {
			rate := ownRows * float64(len(r.inHead)) / (mass * rows.Weight)
			for i, v := range d.Row(k) {
				if chance := min(1, rate*v*max(1, square[i]/r.X.Entries)); rng.Float64() < chance {
					kept.Row(k)[i] = v / chance
				}
			}
		}
		drawn[t.First/rows.TileRows()] = kept
	})
}

// factorHead raises the sample's diagonal to half the true one, in case it missed a rare level.
func (r *rough) factorHead() {
	// Scales that differ by output tilt the directions in which a shared block is all but
	// singular, so it must not be trusted along them.
	outputs, damping := r.Outputs/len(r.blocks), 0.0
	if outputs > 1 {
		damping = 0.003
	}
	for k := range r.blocks {
		b := &r.blocks[k]
		mirrorBack(b.matrix)
		for place, j := range r.head.Inputs {
			variance := r.shareVariance(place, j, k, k+outputs)
			b.matrix.Row(place)[place] = max(b.diagonal[place]*(1+weakPivot)+r.L2[j]+r.damping, variance/2) + damping*variance
		}
		b.factor = linalg.Factor(r.X.Rows().Pool, b.matrix, 0)
	}
}

// shareVariance moves input j to its place in the block of some outputs, and returns its mean variance.
func (r *rough) shareVariance(place, j, from, to int) (variance float64) {
	for k := from; k < to; k++ {
		if inverse := r.inverse.Row(k)[j]; inverse > 0 {
			variance += 1 / inverse / float64(to-from)
		}
	}
	for k := from; k < to; k++ {
		r.scale.Row(k)[place], r.inverse.Row(k)[j] = math.Sqrt(variance*r.inverse.Row(k)[j]), 0
		if !r.X.Intercept() {
			r.mean.Row(k)[j] = 0
		}
	}
	return variance
}

// solveHead sets the head's part of dst, for output k.
func (r *rough) solveHead(k int, dst, v []float64) {
	for place, j := range r.head.Inputs {
		r.inHead[place] = v[j]
	}
	kernel.Mul(r.inHead, r.inHead, r.scale.Row(k))
	r.blocks[min(k, len(r.blocks)-1)].factor.Solve(r.inHead, r.inHead)
	kernel.Mul(r.inHead, r.inHead, r.scale.Row(k))
	for place, j := range r.head.Inputs {
		dst[j] = r.inHead[place]
	}
}
