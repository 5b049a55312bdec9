package convex

import (
	"cmp"
	"errors"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Validate returns the mean loss on the held rows of p's solution for each penalty, and calls
// solved after each. It stops short once the solutions plainly overfit, as those after them
// would be both the worst and the slowest.
func Validate(p Problem, held *design.Matrix, penalties []Penalty, solved func() error) ([]float64, error) {
	// Many solutions are scored in one pass, as if they were the outputs of one model.
	const mostValues, mostScores, enoughHeld, rowsPerParameter = 1 << 21, 128, 200, 10
	batch := max(1, min(len(penalties), mostValues/p.size(), mostScores/p.Outputs))
	watched := held.Count >= enoughHeld && p.X.Count < rowsPerParameter*p.size()
	if watched {
		batch = min(batch, 1+len(penalties)/25)
	}
	weights, losses := kernel.NewMatrix(p.X.Inputs(), batch*p.Outputs), make([]float64, len(penalties)+batch)
	done := 0
	err := Path(p, penalties, func(i int, theta []float64) error {
		place := i % batch
		for j := range weights.Rows {
			copy(weights.Row(j)[place*p.Outputs:][:p.Outputs], theta[j*p.Outputs:])
		}
		if done++; place < batch-1 && done < len(penalties) {
			return solved()
		}
		if err := cmp.Or(solved(), p.meanLosses(losses[i-place:][:batch], held, weights)); err != nil || !watched {
			return err
		}
		return p.checkOverfit(held, theta, losses[i]-slices.Min(losses[:done]))
	})
	if err == errOverfits {
		err = nil
	}
	return losses[:done], err
}

var errOverfits = errors.New("the path has begun to overfit")

// checkOverfit returns errOverfits if the held rows' loss has risen by a tenth of its lowest, and
// the training rows' is under half of that lowest. Both count from a perfect fit.
func (p *Problem) checkOverfit(held *design.Matrix, theta []float64, risen float64) error {
	if !(risen > 0) {
		return nil
	}
	loss, err := p.excessLoss(held, theta)
	lowest := loss - risen
	if err != nil || !(risen > lowest/10) {
		return err
	}
	if loss, err = p.excessLoss(p.X, theta); err == nil && loss < lowest/2 {
		return errOverfits
	}
	return err
}

// meanLosses copies out the rows that count, as a fold holds few of them.
func (p *Problem) meanLosses(losses []float64, rows *design.Matrix, weights kernel.Matrix) error {
	selections := make([]design.Selection, rows.Workers())
	return rows.Mean(losses, p.passCost()*float64(len(losses))/16, func(t *design.Tile, sums []float64) {
		list := make([]int32, 0, t.Rows)
		for i, w := range t.Weight {
			if w > 0 {
				list = append(list, int32(i))
			}
		}
		if len(list) == 0 {
			return
		}
		listed := func(values []float64) []float64 { return compact(append(t.Scratch()[:0], values...), list) }
		z, slope, value := t.ScratchScores(weights.Cols), t.ScratchScores(p.Outputs), t.Scratch()[:len(list)]
		z.Cols, slope.Cols = len(list), len(list)
		part := selectInto(&selections[t.Worker], t, list)
		part.Target, part.Weight = listed(t.Target), listed(t.Weight)
		if part.Mul(z, weights.Data); t.Offset != nil {
			part.Offset = listed(t.Offset)
			part.AddOffset(z)
		}
		for i := range sums {
			p.Loss.Evaluate(value, slope, z.Slice(i*p.Outputs, (i+1)*p.Outputs, 0, len(list)), part.Target)
			sums[i] += kernel.Dot(value, part.Weight)
		}
	})
}
