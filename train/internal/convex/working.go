package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A working set holds the inputs that are in use and those likeliest to be. Only their
// Hessian is taken, and the gradient of the others says when it must change.

// These are the numbers of parameters whose Hessian is never worth saving on, and beyond
// which it takes too much memory.
const (
	smallModel = 128
	maxWorking = 3000
)

// A census describes how every input stands at one point.
type census struct {
	// urgency is how hard an input pushes against its wall, which is negative if the wall
	// holds it, and +Inf if it is not on one.
	urgency         []float64
	used, violating int
	// inside and outside are the steepest slopes within the working set and beyond it.
	inside, outside float64
}

func (p *Problem) takeCensus(working []int, at prices, theta, grad []float64) census {
	c := census{urgency: slices.Repeat([]float64{math.Inf(-1)}, p.X.Inputs())}
	for j := range c.urgency {
		steepest, spread := 0.0, p.spread(j)
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			t := p.charge(at, j, theta[i])
			slope := math.Abs(t.steepest(0, grad[i]+t.force)) / spread
			switch steepest = max(steepest, slope); {
			case !t.onWall(0), theta[i] != 0 && !p.Limits.OnlyBounds():
				c.urgency[j] = math.Inf(1)
			case slope > 0:
				c.urgency[j] = max(c.urgency[j], slope)
			default:
				c.urgency[j] = max(c.urgency[j], -math.Abs(math.Abs(grad[i])-t.l1)/spread)
			}
		}
		if math.IsInf(c.urgency[j], 1) {
			c.used++
		} else if steepest > 0 {
			c.violating++
		}
		if len(working) > 0 && working[0] == j {
			c.inside, working = max(c.inside, steepest), working[1:]
		} else {
			c.outside = max(c.outside, steepest)
		}
	}
	return c
}

// outgrown reports whether more is to be gained beyond the working set than within it.
func (p *Problem) outgrown(c census) bool { return c.outside > c.inside/2+1e-14*p.Unit }

// workingSize returns how many inputs the next working set should have. It leaves room
// for those in use to multiply.
func (p *Problem) workingSize(c census, least int) int {
	size := max(least, c.used*3/2, min(c.used+c.violating, 3*c.used), c.used+8)
	if most := maxWorking / p.Outputs; size*5/4 > most && c.used*6/5 < most && !p.Limits.hasRows() {
		return min(size, most, p.X.Inputs())
	}
	if size*5/4 >= p.X.Inputs() || p.Limits.hasRows() {
		return p.X.Inputs()
	}
	return size
}

// mostUrgent returns that many inputs, in order.
func (c census) mostUrgent(size int) []int {
	inputs := upTo(len(c.urgency))
	if size < len(inputs) {
		slices.SortFunc(inputs, func(a, b int) int { return cmp.Or(cmp.Compare(c.urgency[b], c.urgency[a]), a-b) })
		inputs = inputs[:size]
		slices.Sort(inputs)
	}
	return inputs
}

// mirror copies the lower triangle to the upper, in blocks that stay in cache.
func mirror(h kernel.Matrix) {
	const block = 32
	for top := 0; top < h.Rows; top += block {
		for j := range min(top+block, h.Rows) {
			row := h.Row(j)
			for i := max(top, j+1); i < min(top+block, h.Rows); i++ {
				row[i] = h.Data[i*h.Stride+j]
			}
		}
	}
}

// lossDiagonal sets diagonal to that of the mean loss's Hessian.
func (p *Problem) lossDiagonal(diagonal, theta []float64) error {
	inputs, byOutput := p.X.Inputs(), make([]float64, len(diagonal))
	err := p.X.Mean(byOutput, p.passCost(), func(t *design.Tile, sums []float64) {
		d, weight := p.curvature(t, theta), t.Scratch()
		for k := range p.Outputs {
			pairWeight(weight, t, d, k, k)
			t.AddSquares(sums[k*inputs:][:inputs], weight)
		}
	})
	for i := range diagonal {
		diagonal[i] = byOutput[i%p.Outputs*inputs+i/p.Outputs]
	}
	return err
}
