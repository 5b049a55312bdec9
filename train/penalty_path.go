package train

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/train/internal/path"
)

// A Path records how a penalty was tuned. Its slices have an entry for each value tried.
type Path struct {
	// Penalty is l1 or l2. If both were tuned it is l1, at the chosen l2.
	Penalty string    `json:"penalty"`
	Values  []float64 `json:"values"` // falling
	Chosen  int       `json:"chosen"` // the index of the value used
	Folds   int       `json:"folds"`
	// Mean is the loss on held-out rows, and StandardError comes from its spread over the
	// folds. The choice flatters its lowest value; Metrics.CV does not suffer from that.
	Mean          []Number `json:"validation_mean"`
	StandardError []Number `json:"validation_standard_error"`
	// NonZero and Coefficients describe rough fits to all the training rows.
	NonZero      []int             `json:"non_zero"`
	Coefficients []CoefficientPath `json:"coefficients"`
}

// A CoefficientPath follows one of the most prominent coefficients along a [Path]. Those of
// numeric columns are per standard deviation, so that they can share an axis.
type CoefficientPath struct {
	Name   string    `json:"name"`
	Class  string    `json:"class,omitempty"` // if each class has coefficients
	Values []float64 `json:"values"`
}

// foldLosses are one fold's mean losses along a path, and the weight of its held rows.
type foldLosses struct {
	means  []float64
	weight float64
}

func newPath(penalties []path.Penalty, ofL1 bool, folds []foldLosses) *Path {
	p := &Path{Penalty: "l2", Folds: len(folds)}
	for i, penalty := range penalties {
		value := penalty.L2
		if ofL1 {
			p.Penalty, value = "l1", penalty.L1
		}
		mean, spread := poolFolds(folds, i)
		p.Values, p.Mean, p.StandardError = append(p.Values, value), append(p.Mean, Number(mean)), append(p.StandardError, Number(spread))
		// A tie, to rounding, goes to the stronger penalty.
		if lowest := float64(p.Mean[p.Chosen]); mean < lowest-1e-12*math.Abs(lowest) {
			p.Chosen = i
		}
	}
	if len(folds) == 0 {
		p.Chosen = len(penalties) / 3
	}
	return p
}

// poolFolds returns the weighted mean of the folds' i-th losses, and its standard error.
func poolFolds(folds []foldLosses, i int) (mean, standardError float64) {
	var weight, squares float64
	for _, f := range folds {
		weight, mean = weight+f.weight, mean+f.weight*f.means[i]
	}
	mean /= weight
	for _, f := range folds {
		squares += f.weight * (f.means[i] - mean) * (f.means[i] - mean)
	}
	return mean, math.Sqrt(squares / weight / float64(len(folds)-1))
}

// trace follows the path on all the training rows, and returns the chosen solution.
func (u *tuning) trace(p *Path, penalties []path.Penalty) (chosen []float64, err error) {
	// Which coefficients are prominent is known only later, so more are followed than kept.
	const kept, followed = 20, 1000
	first := 0
	if u.unit.X.Intercept() {
		first = u.unit.Outputs
	}
	traces := map[int][]float64{}
	err = u.follow(penalties, func(step int, theta []float64) error {
		var unseen []int
		used := 0
		for i := first; i < len(theta); i++ {
			if theta[i] == 0 {
				continue
			}
			if used++; len(traces) < followed && traces[i] == nil {
				unseen = append(unseen, i)
			}
		}
		for _, i := range indices.Largest(unseen, followed-len(traces), func(i int) float64 { return math.Abs(theta[i]) }) {
			traces[i] = make([]float64, len(penalties))
		}
		for i, values := range traces {
			values[step] = theta[i]
		}
		if p.NonZero = append(p.NonZero, used); step == p.Chosen {
			chosen = slices.Clone(theta)
		}
		return nil
	})
	names, outputs := u.setup.inputNames(), u.unit.Outputs
	prominence := func(i int) float64 { return math.Abs(traces[i][p.Chosen]) + 1e-3*kernel.MaxAbs(traces[i]) }
	for _, i := range indices.Largest(slices.Collect(maps.Keys(traces)), kept, prominence) {
		c := CoefficientPath{Name: names[i/outputs], Values: traces[i]}
		if outputs > 1 {
			c.Class = u.setup.classes[i%outputs]
		}
		p.Coefficients = append(p.Coefficients, c)
	}
	return chosen, err
}

// follow shows visit each solution on all the rows.
func (u *tuning) follow(penalties []path.Penalty, visit func(step int, theta []float64) error) error {
	if len(u.ahead) < len(penalties) {
		return path.Follow(u.unit, penalties, func(step int, theta []float64) error { return cmp.Or(visit(step, theta), u.solved()) })
	}
	theta := make([]float64, u.unit.Size())
	for step := range penalties {
		u.ahead[step].Expand(theta)
		if err := visit(step, theta); err != nil {
			return err
		}
	}
	return nil
}
