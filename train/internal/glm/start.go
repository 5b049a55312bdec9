package glm

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
)

// start returns where a run begins, about the given origin. It hands the run to the problem's
// keeper, and has its observer see points about the old origin.
func (s *solver) start(o origin, run *optimizers.Options) (start []float64, err error) {
	if start, err = s.nullModel(); err != nil {
		return nil, err
	}
	if s.Start != nil {
		start = o.adopt(s.Start)
	}
	if start, err = s.withinBounds(start, s.box); err == nil && s.Start == nil {
		start, err = s.approach(start)
	}
	if err != nil {
		return nil, err
	}
	if s.Keeper != nil {
		fresh := o.restore(start)
		saved := slices.Clone(fresh)
		if err = s.Keeper.Keep(run, saved, false); !slices.Equal(saved, fresh) {
			start = o.adopt(saved)
		}
	}
	if observer := run.Observer; observer != nil {
		run.Observer = func(r optimizers.Record) error {
			r.X = o.restore(r.X)
			return observer(r)
		}
	}
	return start, err
}

// NullModel returns a point with only an intercept, and its objective. It reads the targets alone.
func (p *Problem) NullModel() (theta []float64, value float64, err error) {
	bare, theta := p.X.Bare(), make([]float64, p.Size())
	intercept := theta[:p.Outputs]
	if p.X.Intercept() {
		if err := p.matchMean(intercept, bare); err != nil {
			return nil, 0, err
		}
	}
	var mean [1]float64
	err = bare.Mean(mean[:], 100*float64(p.Outputs), func(t *design.Tile, sums []float64) {
		values := t.Scratch()
		p.Loss.Evaluate(values, t.ScratchScores(p.Outputs), p.Scores(t, intercept), t.Target)
		design.ClearWeightless(values, t.Weight)
		sums[0] += kernel.Dot(values, t.Weight)
	})
	return theta, mean[0], err
}

// NullGradient returns the null model, and the gradient of F's smooth part there.
func (p *Problem) NullGradient() (theta, grad []float64, err error) {
	o, err := newObjective(p, p.Loss)
	if err == nil {
		theta, _, err = p.NullModel()
	}
	if grad = make([]float64, p.Size()); err == nil {
		_, err = o.eval(grad, theta)
	}
	return theta, grad, err
}

// matchMean sets an intercept of zero so that the mean prediction is about the mean target.
func (p *Problem) matchMean(intercept []float64, bare *design.Matrix) error {
	const target, predicted = 0, 1
	means, coupled := make([]float64, max(2, p.Outputs)), p.Outputs > 1
	err := bare.Mean(means, 8, func(t *design.Tile, sums []float64) {
		if coupled {
			for i, class := range t.Target {
				sums[int(class)] += t.Weight[i]
			}
			return
		}
		z := p.Scores(t, intercept)
		p.Loss.Predict(z)
		design.ClearWeightless(z.Row(0), t.Weight)
		sums[target] += kernel.Dot(t.Target, t.Weight)
		sums[predicted] += kernel.Dot(z.Row(0), t.Weight)
	})
	if coupled {
		kernel.Log(intercept, means)
		kernel.Standardize(intercept, intercept, kernel.Sum(intercept)/float64(p.Outputs), 1)
	} else {
		intercept[0] = family.Link(p.Loss, means[target]) - family.Link(p.Loss, means[predicted])
	}
	if !kernel.AllFinite(intercept) {
		clear(intercept)
	}
	return err
}

// approach returns a point nearer the optimum, if there is a cheap way to one.
func (s *solver) approach(start []float64) ([]float64, error) {
	switch {
	case s.smoothing != nil && s.Smooth() && s.Penalty.Blocks == nil && 2*s.X.DenseInputs() > s.X.Inputs():
		return s.fromDual(start)
	case s.smoothing != nil:
		return start, nil
	case s.Penalty.HasL1() && s.Constraints == nil && 2*s.X.DenseInputs() > max(256, s.X.Count):
		return s.throughStrongerL1(start)
	}
	return s.throughSamples(start)
}

// throughSamples fits ever larger samples of the rows, each only as near to its optimum as that
// is to the true one. A little more ridge keeps a separable sample, or one that lacks a level, in bounds.
func (s *solver) throughSamples(cold []float64) (theta []float64, err error) {
	const growth, rowsPerParameter, fewestRows = 8, 40, 4096
	every := 1
	for s.X.Count/(every*growth) >= max(fewestRows, rowsPerParameter*s.Size()) && s.Constraints.OnlyBounds() {
		every *= growth
	}
	if every == 1 {
		return cold, nil
	}
	for theta = cold; every > 1; every /= growth {
		p := *s.Problem
		if p.X, err = s.X.Sample(every); err != nil || p.X.Count == 0 {
			return cold, err
		}
		p.Penalty = p.Penalty.Scaled(1, 1)
		for j := range p.Penalty.L2 {
			if p.isSlope(j * p.Outputs) {
				p.Penalty.L2[j] = max(p.Penalty.L2[j], 0.1/float64(p.X.Count))
			}
		}
		sample, err := s.on(&p).newSolver()
		if err != nil {
			return nil, err
		}
		sample.box, sample.test.rough = s.box, true
		tol := math.Sqrt(float64(p.Size())/float64(p.X.Count)) / 2
		result, _ := sample.minimize(ProximalNewton, theta, optimizers.Options{Tol: tol, MaxIter: 20})
		theta = result.X
	}
	// A sample can miss the rows that matter most, and then misleads.
	if value, err := s.eval(nil, theta); err != nil || !(value <= s.test.constantLoss) {
		return cold, err
	}
	return theta, nil
}

// throughStrongerL1 is continuation. A weak lasso on a wide table all but interpolates the rows,
// and is far sooner reached through stronger ones.
func (s *solver) throughStrongerL1(start []float64) ([]float64, error) {
	const direct, fall, most = 60, 0.7, 60 // as multiples of the penalty, and in steps
	top, err := s.zeroingL1()
	if err != nil || top < direct || s.WeakestRidge()*s.Unit >= 100*kernel.MaxAbs(s.Penalty.L1) {
		return start, err
	}
	c := s.continuation(start)
	for multiple, i := top/10, 0; multiple > 1 && i < most && err == nil; multiple, i = multiple*fall, i+1 {
		start, err = c.Solve(multiple, 1)
	}
	s.Penalty, s.test.rough, s.estimator.ForPath = c.unit, false, false
	return start, err
}

// ErrOverflow says that the bounds force a fit with a log link to start from predictions too large to compute with.
var ErrOverflow = errors.New("the expected counts overflow")

// LargestLogCount is the highest score whose exponential can still be squared and summed.
const LargestLogCount = 300

// withinBounds moves a starting point within a box. That can raise a log link's predictions by
// any factor, which Newton's method would undo by only e at each step, so the intercept then
// brings their mean back to the target's.
func (p *Problem) withinBounds(theta []float64, box optimizers.Box) ([]float64, error) {
	start := slices.Clone(theta)
	if err := box.Project(start); err != nil || !p.Loss.Traits().LogLink || slices.Equal(start, theta) {
		return start, err
	}
	for {
		means, err := p.predictionMeans(start)
		if err != nil || means.overflowing == 0 {
			if p.X.Intercept() && means.target > 0 && means.prediction > 0 {
				start[0] += math.Log(means.target) - math.Log(means.prediction)
			}
			return start, err
		}
		// Lowering by their mean score leaves the highest at 0 or more, and fewer that overflow.
		lowered := start[0] - means.overflowingScore/means.overflowing
		if !p.X.Intercept() || !(lowered < start[0] && lowered > -1/epsilon) {
			return nil, ErrOverflow
		}
		start[0] = lowered
	}
}

// predictionMeans are over all the rows, but count only those whose predictions do not overflow, or only those that do.
type predictionMeans struct{ target, prediction, overflowing, overflowingScore float64 }

func (p *Problem) predictionMeans(theta []float64) (predictionMeans, error) {
	var means [4]float64
	err := p.X.Mean(means[:], p.PassCost(), func(t *design.Tile, sums []float64) {
		for i, z := range p.Scores(t, theta).Row(0) {
			switch w := t.Weight[i]; {
			case w == 0:
			case z > LargestLogCount:
				sums[2], sums[3] = sums[2]+w, sums[3]+w*z
			default:
				sums[0], sums[1] = sums[0]+w*t.Target[i], sums[1]+w*math.Exp(z)
			}
		}
	})
	return predictionMeans{means[0], means[1], means[2], means[3]}, err
}
