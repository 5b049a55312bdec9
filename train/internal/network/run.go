package network

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/minibatch"
)

// updates is the default budget of minibatches.
const updates = 100_000

const (
	neverImproved    = "Training never beat the random start on the validation rows: the features say little about the target, or the step is too large."
	tooFewToValidate = "There are too few rows to set some aside for early stopping, so the budget is fixed; --epochs sets another."
)

// Settings say how to train.
type Settings struct {
	minibatch.Settings
	// Run has the method, or none for Adam with averaged weights. Train fills in its budget, and its step if need be.
	Run optimizers.Options
	// Stochastic says that the method steps after each minibatch, and Noisy that its objective rises and falls.
	Stochastic, Noisy bool
	// Counts says that the rows are cells, whose frequencies count observations of them.
	Counts bool
	// Keep is shown the run before it begins, and may move it and the watch on to a checkpoint.
	Keep func(run *optimizers.Options, start []float64, watch *WatchState) error
}

// An Outcome is how training ended, with the weights to keep in the target's units.
type Outcome struct {
	optimizers.Result
	// Choices explains the defaults that were taken, and Notes what else deserves a look.
	Choices, Notes []string
}

// A training is one run of an optimizer on a network.
type training struct {
	*Network
	opts           Settings
	choices, notes []string
}

// Train runs the optimizer.
func (n *Network) Train(settings Settings) (Outcome, error) {
	t := training{Network: n, opts: settings}
	result, err := t.run()
	if err == nil {
		toTargetUnits(lastLayer(n.architecture, result.X), n.X.Rows())
	}
	return Outcome{result, t.choices, t.notes}, err
}

func (t *training) explain(choices ...string) { t.choices = append(t.choices, choices...) }

// run returns the weights to keep with their objective.
func (t *training) run() (result optimizers.Result, err error) {
	fitting, watch, err := t.setAside()
	if err != nil {
		return result, err
	}
	start, err := t.Start(t.opts.Seed)
	if err != nil {
		return result, err
	}
	size := t.opts.Size(fitting.Matrix)
	batches := fitting.Batches(size, t.opts.Seed)
	run, err := t.plan(size, batches.PerEpoch)
	if err != nil {
		return result, err
	}
	watch.attach(t, &run, start, size)
	if err := t.opts.Keep(&run, start, &watch.WatchState); err != nil {
		return result, err
	}
	if watch.spent() {
		run.Epochs = watch.Seen // the checkpoint had stopped early already
	}

	risk, err := t.minibatchRisk()
	if err != nil {
		return result, err
	}
	result, err = optimizers.Minimize(t.X.Rows().Context, optimizers.Problem{
		Prox:    t.Lasso(),
		Eval:    t.objective(fitting),
		Batches: watch.follow(minibatch.Offer(risk, batches, nil)),
	}, start, run)
	if result.Status == optimizers.Failed {
		return result, err
	}
	return result, t.conclude(&result, watch)
}

// minibatchRisk returns the risk in float32 for the stochastic methods, whose noise is far above its rounding.
func (t *training) minibatchRisk() (*graph.Risk, error) {
	if !t.opts.Stochastic {
		return t.Risk, nil
	}
	risk, err := graph.NewRisk(t.X, model.MinibatchNetwork(t.architecture, t.target.Loss, t.X.DenseInputs(), nil, 0))
	if err == nil {
		risk.L2 = t.Risk.L2
	}
	return risk, err
}

// objective returns the smooth part of F on some rows. A wide first layer takes them in
// batches, as that needs no copy of the gradient.
func (t *training) objective(x design.Portion) func(grad, theta []float64) (float64, error) {
	const batchRows = 4096
	if stream := t.Risk.Stream(x.Batches(batchRows, 0)); stream.Wide() {
		return stream.Eval
	}
	return func(grad, theta []float64) (float64, error) { return t.Risk.Eval(x, grad, theta) }
}

// plan returns the driver's settings, with the method's defaults filled in.
func (t *training) plan(batchSize, perEpoch int) (run optimizers.Options, err error) {
	o, run := t.opts, t.opts.Run
	if run.Method == nil {
		run.Method = optimizers.Adam{Step: o.Step}
	}
	budget := minibatch.FullBatchBudget
	if o.Stochastic {
		run.BatchLossOnly, budget = true, minibatch.EpochsFor(updates, perEpoch)
	}
	run.Epochs, run.MaxIter = o.Budget(budget), 0
	if o.Step > 0 || !o.Noisy {
		return run, nil
	}

	steps := minibatch.Steps{Adam: 0.005, AdaGrad: 0.05, Slope: t.target.slope(), Schedule: minibatch.SlowDecay(4000)}
	if _, plain := run.Method.(optimizers.SGD); plain {
		// The last layer's inputs are the hidden units, and all but agree in sign.
		sharpness, err := minibatch.Sharpness(t.X, batchSize)
		if err != nil {
			return run, err
		}
		hidden := t.architecture.Hidden
		curvature := family.TypicalCurvature(t.target.Loss, t.target.Mean, t.target.Deviation, t.target.Unit)
		steps.SGD = 1 / (curvature * (sharpness + float64(hidden[len(hidden)-1])/4))
	}
	method, choices := steps.Apply(run.Method, batchSize)
	run.Method = method
	t.explain(choices...)
	return run, nil
}

// conclude swaps in the weights to keep, and measures them on all the training rows.
func (t *training) conclude(r *optimizers.Result, w *watch) error {
	// At a kink, as relu has, a line search ends without the gradient being small. And with
	// validation rows the weights that are kept need not be those that converged.
	if r.Status == optimizers.Stalled && r.Iterations > 0 || r.Status == optimizers.Converged && w.validation != nil {
		r.Status = optimizers.Completed
	}
	if r.Status == optimizers.Completed || r.Status == optimizers.Interrupted {
		r.X = w.weights(r.X)
	}
	measured := *r
	if err := t.measure(&measured); t.X.Rows().Context.Err() != nil {
		r.Status = optimizers.Interrupted
		return nil
	} else if err != nil {
		return err
	}
	*r = measured
	t.word(r, w)
	return nil
}

// word says how a run ended, claiming no more than a stationary point.
func (t *training) word(r *optimizers.Result, w *watch) {
	unit := "iteration"
	if t.opts.Stochastic {
		unit = "epoch"
	}
	switch ran := words.Count(r.Iterations, unit); {
	case r.Status == optimizers.Converged:
		r.Reason = "converged: at a stationary point, which need not be the best possible"
	case r.Status != optimizers.Completed:
	case !kernel.Finite(r.F):
		r.Status, r.Reason = optimizers.Diverged, fmt.Sprintf("diverged: the objective is %g after %s; lower --step", r.F, ran)
	case w.blownUp():
		r.Status, r.Reason = optimizers.Diverged, fmt.Sprintf("diverged: the validation loss rose from %.3g to %.3g after %s; lower --step", w.First, w.Last, ran)
	case w.validation == nil:
		r.Reason = "completed after " + ran
	default:
		r.Reason = fmt.Sprintf("completed after %s, keeping %s %d for its validation loss", ran, unit, w.BestAt)
		if w.BestAt == 0 {
			t.notes = append(t.notes, neverImproved)
		}
	}
}

// measure sets the objective and gradient at r.X. Under an L1 penalty the gradient is
// the least subgradient.
func (t *training) measure(r *optimizers.Result) (err error) {
	r.Grad, r.Gap = make([]float64, len(r.X)), math.Inf(1)
	if r.F, err = t.objective(t.X.Whole())(r.Grad, r.X); err != nil || t.l1 == nil {
		return err
	}
	r.F += t.Lasso().Value(r.X)
	for i, l1 := range t.l1 {
		if r.X[i] == 0 {
			r.Grad[i] -= min(max(r.Grad[i], -l1), l1)
		} else {
			r.Grad[i] += math.Copysign(l1, r.X[i])
		}
	}
	return nil
}
