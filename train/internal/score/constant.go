package score

import (
	"cmp"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
)

// BestConstant returns the one score that, added to the rows' offsets, has the least loss. The
// targets have the given mean, and unit is the natural size of a score. If no score is best,
// as when every count is zero, it returns one that is far out.
func BestConstant(x *design.Matrix, loss family.Loss, mean, unit float64) (_ float64, err error) {
	guess := []float64{mean}
	family.Links(loss, guess)
	if !kernel.Finite(guess[0]) {
		guess[0] = 0
	}
	if !x.Rows().HasOffset() && family.Describe(loss).Likelihood != nil || family.Asymptote(loss, mean) != 0 {
		return guess[0], nil
	}
	bare := x.Bare()
	best := family.BestConstant(guess[0], unit, func(score float64) float64 {
		var mean [1]float64
		err = cmp.Or(err, bare.Mean(mean[:], 40, func(t *design.Tile, sums []float64) {
			slope := t.Scratch()
			loss.Evaluate(t.Scratch(), family.Row(slope), Constant(t, score, true), t.Target)
			design.ClearWeightless(slope, t.Weight)
			sums[0] += kernel.Dot(slope, t.Weight)
		}))
		return mean[0]
	})
	if !kernel.Finite(best) {
		return guess[0], err
	}
	return best, err
}

// Constant returns the score for each row, perhaps plus its offset, in the tile's scratch space.
func Constant(t *design.Tile, score float64, withOffset bool) family.Scores {
	z := family.Row(t.Scratch())
	for i := range z.Data {
		z.Data[i] = score
	}
	if withOffset {
		t.AddOffset(z)
	}
	return z
}
