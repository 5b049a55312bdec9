package convex

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
)

// ErrOverflow says that the limits force a Poisson fit to start from counts too large to compute with.
var ErrOverflow = errors.New("the expected counts overflow")

// LargestLogCount is the highest score whose count can still be squared and summed.
const LargestLogCount = 300

// startWithin moves a starting point within the limits. That can raise a Poisson fit's counts
// by any factor, which Newton's method would undo by only e at each step. So with relevel, the
// intercept then brings their mean back to the target's.
func (p *Problem) startWithin(theta []float64, relevel bool) ([]float64, error) {
	start, err := p.nearest(theta)
	if err != nil || p.Loss != (model.Poisson{}) || slices.Equal(start, theta) {
		return start, err
	}
	relevel = relevel && p.X.Intercept()
	for {
		const target, count, overflowing, theirScores = 0, 1, 2, 3
		var means [4]float64
		err := p.X.Mean(means[:], p.passCost(), func(t *design.Tile, sums []float64) {
			for i, z := range p.scores(t, start).Row(0) {
				switch w := t.Weight[i]; {
				case w == 0:
				case z > LargestLogCount:
					sums[overflowing], sums[theirScores] = sums[overflowing]+w, sums[theirScores]+w*z
				default:
					sums[target], sums[count] = sums[target]+w*t.Target[i], sums[count]+w*math.Exp(z)
				}
			}
		})
		if err != nil || means[overflowing] == 0 {
			if relevel && means[target] > 0 && means[count] > 0 {
				start[0] += math.Log(means[target]) - math.Log(means[count])
			}
			return start, err
		}
		// Lowering by their mean score leaves the highest at 0 or more, and fewer that overflow.
		lowered := start[0] - means[theirScores]/means[overflowing]
		if !relevel || !(lowered < start[0] && lowered > -1/epsilon) {
			return nil, ErrOverflow
		}
		start[0] = lowered
	}
}
