package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

const (
	validationShare = 0.1
	// With fewer validation rows than this, their loss is mostly luck; more add nothing.
	fewestValidationRows, mostValidationRows = 10, 20_000
	// Training stops once the loss has not fallen for two epochs and patientUpdates
	// minibatches, or else for patientIterations. Those of over usualBatch rows count for more.
	patientUpdates, patientIterations, usualBatch = 700, 100, 256
	// noticeableFall is a share of the whole fall so far.
	noticeableFall = 5e-4
)

// A watch follows a network's training and decides which weights to keep: it averages
// them, and stops early once a validation loss no longer falls.
type watch struct {
	WatchState
	validation *design.Batches // nil without early stopping
	risk       *graph.Risk
	patience   int // in updates
	// lastLayer finds those parameters. It is nil unless the validation rows choose a temperature.
	lastLayer func(theta []float64) []float64
	// constant has the scores that a temperature leaves alone, so that it does not change how common a class is.
	constant []float64
	unscaled []float64 // the last layer as it was trained
}

// WatchState is all that a watch carries from one iteration to the next.
type WatchState struct {
	Average []float64 // of the recent weights; nil if they are not averaged
	Best    []float64
	// Seen is the last iteration that was judged, and BestAt that of Best.
	Seen, BestAt int
	// These are validation losses: at the start, at Best, at the last fall that counted, and now.
	First, Lowest, Mark, Last float64
	// Softening is the number of steps by which the temperature was last raised, or if negative lowered.
	Softening int
	// These count from that fall.
	IdleIterations, IdleUpdates int
}

// setAside returns the rows that the optimizer sees, and a watch over the others.
func (t *training) setAside() (fitting design.Portion, w *watch, err error) {
	fitting, w = t.X.Whole(), &watch{risk: t.Risk}
	if t.opts.Epochs > 0 {
		return fitting, w, nil
	}
	split, err := newSplitter(t.X, t.opts.Counts, t.opts.Seed)
	if err != nil {
		return fitting, nil, err
	}
	share := min(validationShare, mostValidationRows/float64(split.Rows()))
	if split.held(share) < fewestValidationRows {
		t.explain(tooFewToValidate)
		return fitting, w, nil
	}
	fitting, held, err := split.holdout(t.X, share)
	if err != nil {
		return fitting, nil, err
	}
	w.validation = held.Batches(held.Count, 0)
	t.explain(fmt.Sprintf("Training stops when the loss on %.0f validation rows no longer falls; --epochs trains on every row for a set time.", held.Copies))
	return fitting, w, nil
}

// attach has the watch follow a run.
func (w *watch) attach(t *training, run *optimizers.Options, start []float64, batchSize int) {
	w.patience = int(patientUpdates * math.Sqrt(min(1, usualBatch/float64(batchSize))))
	// An average would lose the exact zeros of an L1 penalty.
	if t.opts.Run.Method == nil && t.l1 == nil {
		w.Average = slices.Clone(start)
		t.explain("The weights are a running average of Adam's, which smooths out the minibatches' noise.")
	}
	if w.validation == nil {
		return
	}
	observer := run.Observer
	run.Observer = func(r optimizers.Record) error {
		err := w.validate(r)
		if err == nil && observer != nil {
			err = observer(r)
		}
		if err == nil && w.spent() {
			return optimizers.ErrStop
		}
		return err
	}
}

// follow has the watch see the weights before each update. The average forgets at the pace
// 9/t, and so spans about the last tenth of a run of any length. Once that is many updates, whose
// neighbours hardly differ, it takes only one of every few.
func (w *watch) follow(batches optimizers.Batches) optimizers.Batches {
	eval, stream := batches.Eval, batches.Stream
	batches.Eval = func(grad, theta []float64, epoch, batch int) (float64, error) {
		w.IdleUpdates++
		return eval(grad, theta, epoch, batch)
	}
	batches.Stream = func(theta []float64, epoch, batch int, update optimizers.Update) (float64, error) {
		t := epoch*batches.PerEpoch + batch
		every := min(8, 1+t/128)
		if w.IdleUpdates++; w.Average != nil && t%every == 0 {
			apply, share := update.Apply, float64(9*every)/float64(t+9*every)
			update = optimizers.Update{Apply: func(from int, grad []float64) {
				average := w.Average[from:][:len(grad)]
				kernel.Scale(average, 1-share, average)
				kernel.Axpy(average, share, theta[from:])
				apply(from, grad)
			}}
		}
		return stream(theta, epoch, batch, update)
	}
	return batches
}

// validate judges an iterate.
func (w *watch) validate(r optimizers.Record) error {
	theta := r.X
	if w.Average != nil {
		theta = w.Average
	}
	if w.lastLayer != nil { // a temperature is tried in place, and is for Best alone
		w.unscaled = append(w.unscaled[:0], w.lastLayer(theta)...)
		defer copy(w.lastLayer(theta), w.unscaled)
	}
	loss, err := w.calibrate(theta)
	if err != nil {
		return err
	}
	if w.Seen, w.Last = r.Iteration, loss; r.Iteration == 0 {
		w.First, w.Mark = loss, loss
	}
	if r.Iteration == 0 || loss < w.Lowest {
		w.Best, w.BestAt, w.Lowest = append(w.Best[:0], theta...), r.Iteration, loss
	}
	if w.IdleIterations++; loss < w.Mark-noticeableFall*(w.First-w.Mark) {
		w.Mark, w.IdleIterations, w.IdleUpdates = loss, 0, 0
	}
	return nil
}

// calibrate gives the weights the temperature with the least validation loss, and returns that loss. A
// classifier still learns to rank after it has grown too sure, and would otherwise be stopped then.
func (w *watch) calibrate(theta []float64) (loss float64, err error) {
	const factor, mostSteps = 0.9, 10
	if w.lastLayer == nil {
		return w.risk.Loss(w.validation, theta)
	}
	scale := func(steps int) {
		last, by := w.lastLayer(theta), math.Pow(factor, float64(steps))
		kernel.Scale(last, by, w.unscaled)
		kernel.Axpy(last[:len(w.constant)], 1-by, w.constant)
	}
	scale(w.Softening)
	loss, err = w.risk.Loss(w.validation, theta)
	for _, move := range []int{1, -1} {
		began := w.Softening
		for err == nil && w.Softening+move >= -mostSteps && w.Softening+move <= mostSteps {
			scale(w.Softening + move)
			var next float64
			if next, err = w.risk.Loss(w.validation, theta); !(next < loss) {
				break
			}
			w.Softening, loss = w.Softening+move, next
		}
		if w.Softening != began {
			break
		}
	}
	scale(w.Softening)
	return loss, err
}

// spent reports whether it is time to stop early.
func (w *watch) spent() bool {
	return w.IdleIterations >= patientIterations || w.IdleIterations >= 2 && w.IdleUpdates >= w.patience
}

// blownUp reports whether the validation loss never fell, and ended far above its start.
func (w *watch) blownUp() bool {
	return w.validation != nil && w.BestAt == 0 && !(w.Last-w.First <= 100*max(1, math.Abs(w.First)))
}

// weights returns the weights to keep, given the optimizer's.
func (w *watch) weights(last []float64) []float64 {
	switch {
	case w.Best != nil:
		return w.Best
	case w.Average != nil:
		return w.Average
	}
	return last
}

// Clone returns a copy that shares nothing.
func (s WatchState) Clone() WatchState {
	s.Average, s.Best = slices.Clone(s.Average), slices.Clone(s.Best)
	return s
}
