package optimizers

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A rule is what sets one stochastic method apart: its update after one minibatch.
type rule interface {
	Stateful
	// prepare comes before each epoch, and settles what depends on the point.
	prepare(at *Point) error
	// begin settles the step. factor is the schedule's, and t counts earlier updates. The
	// result is that of [Update].
	begin(factor float64, t int) (rate float64)
	// move updates x, which is the coordinates from the given one on.
	move(x, grad []float64, from int)
	// end does what needs all the coordinates at once.
	end(x []float64) error
}

// epochs is the loop that the stochastic methods share. Without Problem.Batches
// the whole objective is the one minibatch.
type epochs struct {
	rule
	run      *Run
	batches  Batches
	schedule Schedule
	step     *float64 // the rule's step size, which it may choose late

	x     []float64 // that the epoch in progress moves
	apply func(from int, grad []float64)
	grad  []float64 // nil if the batches stream
}

func newEpochs(r *Run, rule rule, step *float64, schedule Schedule) (Stepper, error) {
	e := &epochs{rule: rule, run: r, batches: r.problem.Batches, schedule: schedule, step: step}
	e.apply = func(from int, grad []float64) { rule.move(e.x[from:][:len(grad)], grad, from) }
	if e.batches.Stream == nil {
		e.grad = r.vector()
	}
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
	if err := e.prepare(at); err != nil {
		return 0, err
	}
	perEpoch := max(e.batches.PerEpoch, 1)
	sum, factor := 0.0, 0.0
	for batch := range perEpoch {
		t := e.run.iteration*perEpoch + batch
		factor = e.schedule(t, e.run.budget()*perEpoch)
		loss, err := e.update(at, batch, e.begin(factor, t))
		if err := cmp.Or(err, e.run.ctx.Err(), checkLoss(loss, t)); err != nil {
			return 0, err
		}
		if err := e.end(at.X); err != nil {
			return 0, err
		}
		if sum += loss; math.IsNaN(e.run.startF) {
			e.run.startF = loss
		}
	}
	if e.run.options.BatchLossOnly {
		at.Smooth, at.Penalty = sum/float64(perEpoch), e.run.penalty(at.X)
		return *e.step * factor, nil
	}
	return *e.step * factor, e.run.Evaluate(at)
}

// update moves at.X by a minibatch's gradient, and returns its loss.
func (e *epochs) update(at *Point, batch int, rate float64) (loss float64, err error) {
	switch e.x = at.X; {
	case e.batches.Stream != nil:
		return e.batches.Stream(at.X, e.run.iteration, batch, Update{e.apply, rate})
	case e.batches.Eval != nil:
		loss, err = e.batches.Eval(e.grad, at.X, e.run.iteration, batch)
	default:
		loss = at.Smooth
		copy(e.grad, at.Grad)
	}
	e.apply(0, e.grad)
	return loss, err
}

// checkLoss refuses a loss that is not finite after t updates.
func checkLoss(loss float64, t int) error {
	switch {
	case kernel.Finite(loss):
		return nil
	case t == 0:
		return fmt.Errorf("optimizers: at the starting point the minibatch loss is %v; start where it is finite", loss)
	}
	return fmt.Errorf("%w: a minibatch loss is %v, so the step is too large", ErrDiverged, loss)
}
