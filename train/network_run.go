package train

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/minibatch"
)

// train runs the optimizer, and returns the weights to keep with their objective.
func (n *network) train(stage string, keeper *keeper) (result optimizers.Result, err error) {
	fitting, watch, err := n.setAside()
	if err != nil {
		return result, err
	}
	squares, err := meanSquares(n.x)
	if err != nil {
		return result, err
	}
	start, err := n.start(squares)
	if err != nil {
		return result, err
	}
	size := n.opts.batchSize(fitting)
	batches := fitting.Batches(size, n.opts.Seed)
	run, err := n.plan(stage, squares, size, batches.PerEpoch)
	if err != nil {
		return result, err
	}
	watch.attach(n, &run, start, size)
	if err := keeper.keep(&run, start, true, &watch.watchState); err != nil {
		return result, err
	}
	if watch.spent() {
		run.Epochs = watch.Seen // the checkpoint had stopped early already
	}

	result, err = optimizers.Minimize(n.rows.Context, optimizers.Problem{
		Prox:    n.lasso(),
		Eval:    n.objective(fitting),
		Batches: watch.follow(minibatch.Offer(n.risk, batches, nil)),
	}, start, run)
	if result.Status == optimizers.Failed {
		return result, err
	}
	return result, n.conclude(&result, watch)
}

// objective returns the smooth part of F on some rows. A wide first layer takes them in
// batches, as that needs no copy of the gradient.
func (n *network) objective(x *design.Matrix) func(grad, theta []float64) (float64, error) {
	const batchRows = 4096
	if stream := n.risk.Stream(x.Batches(batchRows, 0)); stream.Wide() {
		return stream.Eval
	}
	return func(grad, theta []float64) (float64, error) { return n.risk.Eval(x, grad, theta) }
}

// plan returns the driver's settings, with the method's defaults filled in.
func (n *network) plan(stage string, squares []float64, batchSize, perEpoch int) (run optimizers.Options, err error) {
	o := n.opts
	n.summary.Optimizer, run = o.run(stage)
	if o.auto() {
		n.summary.Optimizer, run.Method = "adam", optimizers.Adam{Step: o.Step}
	}
	budget := fullBatchBudget
	if o.stochastic() {
		run.BatchLossOnly, budget = true, epochsFor(networkUpdates, perEpoch)
	}
	run.Epochs, run.MaxIter = o.budget(budget), 0
	if o.Step > 0 || !o.noisy() {
		return run, nil
	}

	steps := steps{adam: 0.005, adagrad: 0.05, slope: 1, schedule: slowDecay(4000)}
	if o.Optimizer == "sgd" {
		// The last layer's inputs are the hidden units, and all but agree in sign.
		sharpness, err := sharpness(n.x, squares, batchSize)
		if err != nil {
			return run, err
		}
		hidden := n.architecture.Hidden
		steps.sgd = 1 / (n.curvature() * (sharpness + float64(hidden[len(hidden)-1])/4))
	}
	run.Method = steps.apply(run.Method, batchSize, n.summary)
	return run, nil
}

// conclude swaps in the weights to keep, and measures them on all the training rows.
func (n *network) conclude(r *optimizers.Result, w *watch) error {
	// At a kink, as relu has, a line search ends without the gradient being small. And with
	// validation rows the weights that are kept need not be those that converged.
	if r.Status == optimizers.Stalled && r.Iterations > 0 || r.Status == optimizers.Converged && w.validation != nil {
		r.Status = optimizers.Completed
	}
	if r.Status == optimizers.Completed || r.Status == optimizers.Interrupted {
		r.X = w.weights(r.X)
	}
	measured := *r
	if err := n.measure(&measured); n.rows.Context.Err() != nil {
		r.Status = optimizers.Interrupted
		return nil
	} else if err != nil {
		return err
	}
	*r = measured
	n.word(r, w)
	return nil
}

// word says how a run ended, claiming no more than a stationary point.
func (n *network) word(r *optimizers.Result, w *watch) {
	unit := "iteration"
	if n.opts.stochastic() {
		unit = "epoch"
	}
	switch ran := words.Count(r.Iterations, unit); {
	case r.Status == optimizers.Converged:
		r.Reason = "converged: at a stationary point, which need not be the best possible"
	case r.Status != optimizers.Completed:
	case !Number(r.F).Known():
		r.Status, r.Reason = optimizers.Diverged, fmt.Sprintf("diverged: the objective is %g after %s; lower --step", r.F, ran)
	case w.blownUp():
		r.Status, r.Reason = optimizers.Diverged, fmt.Sprintf("diverged: the validation loss rose from %.3g to %.3g after %s; lower --step", w.First, w.Last, ran)
	case w.validation == nil:
		r.Reason = "completed after " + ran
	default:
		r.Reason = fmt.Sprintf("completed after %s, keeping %s %d for its validation loss", ran, unit, w.BestAt)
		if w.BestAt == 0 {
			n.summary.Notes = append(n.summary.Notes, "Training never beat the random start on the validation rows: the features say little about the target, or the step is too large.")
		}
	}
}

// measure sets the objective and gradient at r.X. Under an L1 penalty the gradient is
// the least subgradient.
func (n *network) measure(r *optimizers.Result) (err error) {
	r.Grad, r.Gap = make([]float64, len(r.X)), math.Inf(1)
	if r.F, err = n.objective(n.x)(r.Grad, r.X); err != nil || n.l1 == nil {
		return err
	}
	r.F += n.lasso().Value(r.X)
	for i, l1 := range n.l1 {
		if r.X[i] == 0 {
			r.Grad[i] -= min(max(r.Grad[i], -l1), l1)
		} else {
			r.Grad[i] += math.Copysign(l1, r.X[i])
		}
	}
	return nil
}
