package path

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/train/internal/certify"
	"github.com/descent/descent/train/internal/glm"
)

// EnoughHeld is the fewest held rows whose loss can show that a path overfits.
const EnoughHeld = 200

// Validate returns the mean loss on the held rows of p's solution for each penalty, and calls
// solved after each. It stops short once the solutions plainly overfit, as those after them
// would be both the worst and the slowest.
func Validate(p glm.Problem, held *design.Matrix, penalties []Penalty, solved func() error) ([]float64, error) {
	const rowsPerParameter = 10
	defer p.X.DropCoarse()
	v, err := NewValidation(p, held, penalties)
	if err != nil {
		return nil, err
	}
	for overfits := false; len(v.Losses) < len(penalties) && !overfits && err == nil; {
		stride := 1 + len(penalties)/25
		if held.Count < EnoughHeld || p.X.Count >= rowsPerParameter*p.Size() {
			stride = len(penalties)
		} else if held.Coarsened() {
			stride = 1
		}
		if err = v.Advance(len(v.Losses)+stride, solved); err == nil && len(v.Losses) < len(penalties) {
			overfits, err = Overfit(v)
		}
	}
	return v.Losses, err
}

// A Validation scores a walk's solutions on held rows.
type Validation struct {
	// Losses has their mean loss for each penalty so far.
	Losses []float64

	problem *glm.Problem
	walk    *Walk
	held    *design.Matrix
	perfect float64  // the held rows' loss at a perfect fit, or NaN until it is needed
	waiting []Sparse // solutions that have yet to be scored
}

// NewValidation starts before the first penalty.
func NewValidation(p glm.Problem, held *design.Matrix, penalties []Penalty) (*Validation, error) {
	walk, err := NewWalk(p, penalties)
	return &Validation{problem: &p, walk: walk, held: held, perfect: math.NaN()}, err
}

// Advance goes on until there are end Losses, or the path is done. It calls solved after each solution.
func (v *Validation) Advance(end int, solved func() error) error {
	err := v.walk.Advance(end, func(_ int, theta []float64) error { return cmp.Or(solved(), v.score(theta)) })
	if err != nil || len(v.waiting) == 0 {
		return err
	}
	return v.scoreWaiting()
}

// score adds a solution's loss, from a coarse copy of the inputs if the fit has made one that will do.
func (v *Validation) score(theta []float64) error {
	if !v.held.Coarsened() || len(v.waiting) > 0 {
		return v.scoreInBatch(theta)
	}
	inputs, err := v.held.Coarse()
	if err != nil {
		return err
	}
	faithful, err := inputs.Faithful()
	if err != nil {
		return err
	}
	if !faithful {
		return v.scoreInBatch(theta)
	}
	return v.scoreCoarsely(inputs, theta)
}

// scoreInBatch takes a pass over the table, and so waits for several solutions.
func (v *Validation) scoreInBatch(theta []float64) error {
	const mostValues, mostScores = 1 << 21, 128
	v.waiting = append(v.waiting, NewSparse(theta))
	if len(v.waiting) < min(mostValues/len(theta), mostScores/v.problem.Outputs) {
		return nil
	}
	return v.scoreWaiting()
}

func (v *Validation) scoreWaiting() error {
	held, weights := v.asOneModel()
	losses := make([]float64, len(v.waiting))
	v.waiting = v.waiting[:0]
	err := meanLosses(v.problem, losses, held, weights)
	v.Losses = append(v.Losses, losses...)
	return err
}

// asOneModel makes the waiting solutions the outputs of one model, of the held inputs that they use.
func (v *Validation) asOneModel() (*design.Matrix, kernel.Matrix) {
	places := make([]int, v.problem.X.Inputs())
	for _, s := range v.waiting {
		for _, i := range s.parameters {
			places[int(i)/v.problem.Outputs] = 1
		}
	}
	held, inputs := v.held.Narrowed(func(j int) bool { return places[j] == 1 })
	for place, j := range inputs {
		places[j] = place
	}
	weights := kernel.NewMatrix(len(inputs), len(v.waiting)*v.problem.Outputs)
	for k, s := range v.waiting {
		for e, i := range s.parameters {
			weights.Row(places[int(i)/v.problem.Outputs])[k*v.problem.Outputs+int(i)%v.problem.Outputs] = s.values[e]
		}
	}
	return held, weights
}

func (v *Validation) scoreCoarsely(inputs design.Coarse, theta []float64) error {
	var total [1]float64
	err := inputs.Scores(total[:], theta, func(t *design.Tile, z kernel.Matrix, sums []float64) {
		t.AddOffset(z)
		values := t.Scratch()
		v.problem.Loss.Evaluate(values, t.ScratchScores(v.problem.Outputs), z, t.Target)
		design.ClearWeightless(values, t.Weight)
		sums[0] += kernel.Dot(values, t.Weight)
	})
	v.Losses = append(v.Losses, total[0]/v.held.Weight)
	return err
}

// Overfit reports whether, over some folds that have advanced together, the held rows' loss has risen by
// a tenth of its lowest, and the training rows' is under half of that lowest. Both count from a perfect fit.
func Overfit(folds ...*Validation) (bool, error) {
	losses, weight := make([]float64, len(folds[0].Losses)), 0.0
	for _, v := range folds {
		kernel.Axpy(losses, v.held.Weight, v.Losses)
		weight += v.held.Weight
	}
	last, lowest := losses[len(losses)-1], slices.Min(losses)
	if !(last > lowest) {
		return false, nil
	}
	excess := lowest
	for _, v := range folds {
		if err := v.findPerfect(); err != nil {
			return false, err
		}
		excess -= v.held.Weight * v.perfect
	}
	if !(last-lowest > excess/10) {
		return false, nil
	}
	// The folds' training rows are much the same, so one stands for all.
	training, err := certify.ExcessLoss(&folds[0].problem.Model, folds[0].problem.X, folds[0].walk.theta)
	return training < excess/weight/2, err
}

func (v *Validation) findPerfect() error {
	if !math.IsNaN(v.perfect) {
		return nil
	}
	excess, err := certify.ExcessLoss(&v.problem.Model, v.held, v.walk.theta)
	v.perfect = v.Losses[len(v.Losses)-1] - excess
	return err
}

// meanLosses copies out the rows that count, as a fold holds few of them.
func meanLosses(p *glm.Problem, losses []float64, rows *design.Matrix, weights kernel.Matrix) error {
	selections := make([]design.Selection, rows.Workers())
	return rows.Mean(losses, p.PassCost()*float64(len(losses))/16, func(t *design.Tile, sums []float64) {
		list := make([]int32, 0, t.Rows)
		for i, w := range t.Weight {
			if w > 0 {
				list = append(list, int32(i))
			}
		}
		if len(list) == 0 {
			return
		}
		listed := func(values []float64) []float64 {
			part := t.Scratch()[:len(list)]
			for k, i := range list {
				part[k] = values[i]
			}
			return part
		}
		z, slope, value := t.ScratchScores(weights.Cols), t.ScratchScores(p.Outputs), t.Scratch()[:len(list)]
		z.Cols, slope.Cols = len(list), len(list)
		part := &selections[t.Worker]
		part.Set(t, list)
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
