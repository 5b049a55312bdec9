package optimizers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// A rule is what sets one stochastic method apart: its update after one minibatch.
type rule interface {
	Stateful
	// update moves x. factor is the schedule's, and t counts earlier updates.
	update(x, grad []float64, factor float64, t int) error
}

// epochs is the loop that the stochastic methods share. Without Problem.Batches
// the whole objective is the one minibatch.
type epochs struct {
	rule
	run      *Run
	batches  Batches
	schedule Schedule
	step     *float64 // the rule's step size, which it may choose late
	grad     []float64
}

func newEpochs(r *Run, rule rule, step *float64, schedule Schedule) (Stepper, error) {
	e := &epochs{rule: rule, run: r, batches: r.problem.Batches, schedule: schedule, step: step, grad: r.vector()}
	if schedule == nil {
		e.schedule = Constant
	}
	if r.options.BatchLossOnly && e.batches.Eval == nil {
		return nil, errors.New("optimizers: Options.BatchLossOnly needs Problem.Batches")
	}
	return e, nil
}

func (e *epochs) Noisy() {}

func (e *epochs) Step(at *Point) (float64, error) {
	if rule, ok := e.rule.(*sgd); ok && rule.Step == 0 {
		if err := rule.chooseStep(at); err != nil {
			return 0, err
		}
	}
	perEpoch := max(e.batches.PerEpoch, 1)
	sum, factor := 0.0, 0.0
	for batch := range perEpoch {
		loss, err := e.gradient(at, batch)
		if err != nil {
			return 0, err
		}
		if sum += loss; math.IsNaN(e.run.startF) {
			e.run.startF = loss
		}
		t := e.run.iteration*perEpoch + batch
		factor = e.schedule(t, e.run.budget()*perEpoch)
		if err := e.update(at.X, e.grad, factor, t); err != nil {
			return 0, err
		}
	}
	if e.run.options.BatchLossOnly {
		at.Smooth, at.Penalty = sum/float64(perEpoch), e.run.penalty(at.X)
		return *e.step * factor, nil
	}
	return *e.step * factor, e.run.Evaluate(at)
}

// gradient stores a minibatch's gradient in e.grad and returns its loss.
func (e *epochs) gradient(at *Point, batch int) (float64, error) {
	if e.batches.Eval == nil {
		copy(e.grad, at.Grad)
		return at.Smooth, nil
	}
	epoch := e.run.iteration
	loss, err := e.batches.Eval(e.grad, at.X, epoch, batch)
	switch err = cmp.Or(err, e.run.ctx.Err()); {
	case err != nil || finite(loss):
		return loss, err
	case epoch == 0 && batch == 0:
		return loss, fmt.Errorf("optimizers: at the starting point the minibatch loss is %v; start where it is finite", loss)
	}
	return loss, fmt.Errorf("%w: a minibatch loss is %v, so the step is too large", ErrDiverged, loss)
}
