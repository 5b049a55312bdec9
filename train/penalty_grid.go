package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/path"
)

// layPaths chooses the values to try: one path, or one of l1 for each of a few l2.
func (u *tuning) layPaths() (err error) {
	l1s, l2s := []float64{u.l1.value}, []float64{u.l2.value}
	if u.l1.tuned {
		if l1s, err = u.l1Grid(); err != nil {
			return err
		}
	}
	if u.l2.tuned {
		if l2s, err = u.l2Grid(); err != nil {
			return err
		}
	}
	var all []path.Penalty
	for _, l2 := range l2s {
		for _, l1 := range l1s {
			all = append(all, path.Penalty{L1: l1, L2: l2})
		}
	}
	if u.paths = [][]path.Penalty{all}; u.l1.tuned {
		u.paths = slices.Collect(slices.Chunk(all, len(l1s)))
	}
	return nil
}

// l1Grid falls from the value that zeroes every coefficient. On a wide table the far end
// would only interpolate the rows, so it stops sooner.
func (u *tuning) l1Grid() ([]float64, error) {
	const values = 100
	top, err := glm.ZeroingL1(u.unit)
	top, span := cmp.Or(top, 1), 1e-4
	if u.setup.weight < float64(u.unit.X.Inputs()) {
		span = 1e-2
	}
	return geometric(top, top*span, values), err
}

// l2Grid runs from inputs that are almost all noise to inputs that leave almost none.
func (u *tuning) l2Grid() ([]float64, error) {
	scale, err := path.RidgeScale(u.unit)
	if scale = cmp.Or(scale, 1); u.setup.loss.Traits().Kinked {
		scale /= u.unit.Unit // such a loss grows as the residual, not its square
	}
	// Where the penalty sees the file's units, the smallest of them need less.
	weights := slices.DeleteFunc(u.unit.Penalty.ScalableL2(), func(l2 float64) bool { return l2 == 0 })
	reach := 1.0
	if len(weights) > 0 {
		reach = max(slices.Min(weights)/slices.Max(weights), 1e-24)
	}
	top, bottom, perDecade := 1e3*scale, 1e-4*scale*reach, 3.0
	switch {
	case u.l1.tuned:
		top, bottom, perDecade = 10*scale, 1e-3*scale*reach, 1
	case u.ofWords(): // whose rows all have the length 1
		top, bottom, perDecade = 10*scale, 1e-3*scale*reach, 2
	case u.setup.leastSquares():
		bottom, perDecade = bottom/10, 5
	}
	top *= math.Pow(10, math.Floor(math.Log10(u.setup.unevenness())))
	values := min(math.Round(perDecade*math.Log10(top/bottom)), 20*perDecade) + 1
	return geometric(top, bottom, int(values)), err
}

func geometric(first, last float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = first * math.Pow(last/first, float64(i)/float64(count-1))
	}
	return values
}
