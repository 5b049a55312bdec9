package network

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/optimizers"
)

// A member is one run of an ensemble. It pauses after each epoch, so that all can be observed and saved together.
type member struct {
	x       design.Portion // the rows that it trains on
	shares  shares         // by which its targets are smoothed
	risk    *graph.Risk
	watch   watch
	problem optimizers.Problem
	start   []float64
	run     optimizers.Options

	resume  func() (optimizers.Record, bool)
	running bool
	record  optimizers.Record // at which it has paused
	verdict error             // on that
	result  optimizers.Result
	err     error
}

// epochs yields after each one that it has validated.
func (m *member) epochs(yield func(optimizers.Record) bool) {
	run := m.run
	run.Observer = func(r optimizers.Record) error {
		if m.watch.validation != nil {
			if err := m.watch.validate(r); err != nil {
				return err
			}
		}
		if !yield(r) || m.watch.spent() {
			return cmp.Or(m.verdict, optimizers.ErrStop)
		}
		return m.verdict
	}
	if m.watch.spent() {
		run.Epochs = m.watch.Seen // the checkpoint had stopped early already
	}
	m.result, m.err = optimizers.Minimize(m.x.Rows().Context, m.problem, m.start, run)
}

// runAll takes the members through their epochs in step.
func (e *Ensemble) runAll(members []*member) error {
	for _, m := range members {
		m.watch.Average = m.start // the optimizer moves a copy
		if err := e.Keep(&m.run, m.start, &m.watch.WatchState); err != nil {
			return err
		}
		var stop func()
		m.resume, stop = iter.Pull(m.epochs)
		defer stop()
	}
	for running := slices.Clone(members); ; e.observe(running) {
		e.each(running, func(m *member) { m.record, m.running = m.resume() })
		running = slices.DeleteFunc(running, func(m *member) bool { return !m.running })
		for _, m := range members {
			if !m.running && m.result.Status == optimizers.Failed {
				return m.err
			}
		}
		if len(running) == 0 {
			return nil
		}
	}
}

// observe shows an epoch to the ensemble's observer, and each member's own to its checkpoint.
func (e *Ensemble) observe(running []*member) {
	mean := running[0].record
	for k, m := range running[1:] {
		mean.F += (m.record.F - mean.F) / float64(k+2)
	}
	var verdict error
	if e.Observer != nil {
		verdict = e.Observer(mean)
	}
	for _, m := range running {
		if m.verdict = verdict; m.run.Observer != nil && (verdict == nil || errors.Is(verdict, optimizers.ErrStop)) {
			m.verdict = cmp.Or(m.run.Observer(m.record), verdict)
		}
	}
}

// conclude gives each member the weights to keep, and says how the worst of them ended. The objective is
// the mean of their losses on their own training rows.
func (e *Ensemble) conclude(members []*member) (Outcome, error) {
	for _, m := range members {
		m.result.X, m.shares = m.watch.weights(m.result.X), shares{}
	}
	if err := e.balance(members); err != nil && e.x.Rows().Context.Err() == nil {
		return Outcome{}, err
	}
	e.each(members, func(m *member) { m.result.F, m.err = m.risk.Loss(m.x, m.result.X) })
	o, idle := Outcome{Result: optimizers.Result{Status: optimizers.Completed, Gap: math.Inf(1)}, Choices: e.choices}, 0
	for _, m := range members {
		r, w := &m.result, &m.watch
		if m.err != nil && m.x.Rows().Context.Err() == nil {
			return o, m.err
		}
		o.F, o.Iterations, o.Evaluations = o.F+r.F/float64(len(members)), max(o.Iterations, r.Iterations), o.Evaluations+r.Evaluations
		switch ran := words.Count(r.Iterations, "epoch"); {
		case m.err != nil:
			o.Status, o.Reason, o.F = optimizers.Interrupted, "interrupted after "+ran, math.NaN()
		case r.Status != optimizers.Completed:
			o.Status, o.Reason = r.Status, r.Reason
		case !kernel.Finite(r.F) || w.blownUp():
			o.Status, o.Reason = optimizers.Diverged, fmt.Sprintf("diverged: a member's loss rose without bound in %s; lower --step", ran)
		case w.validation != nil && w.BestAt == 0:
			idle++
		}
	}
	if o.Status == optimizers.Completed {
		o.Reason = "completed after " + words.Count(o.Iterations, "epoch")
	}
	if idle == len(members) {
		o.Notes = append(o.Notes, neverImproved)
	}
	return o, nil
}
