package train

import (
	"context"
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/model"
)

// A Diagnosis holds what a report draws of a fit. Its size does not grow with the table.
type Diagnosis struct {
	// Minimum is the lowest objective known, and MinimumGap a proven bound on how far that
	// is above min F. Neither is known for a network, or where there is no optimum.
	Minimum, MinimumGap Number
	// Guarantee is nil unless the objective is smooth, convex and unconstrained. Descent is
	// then a run of gradient descent with the step 1/β, unless the fit was one.
	Guarantee *Guarantee
	Descent   *History

	// Rows says which rows the rest is of: the "test" rows if there are any, else those
	// "held-out", else the "training" rows.
	Rows    string
	Metrics Metrics
	// For a regression, these hold the target and the residual against the prediction.
	Actual, Residuals []Spot
	// ROC is for the positive one of two classes, or else for the commonest eight.
	ROC []ROC
	// Calibration has the share that came true against the predicted probability.
	Calibration []Spot
}

// A Spot is the mean of some rows that lie close together, and their weight.
type Spot struct{ X, Y, Weight float64 }

// Diagnose examines a result that [Fit] gave for the same table and options. It may fit again
// to find the optimum, but calls no observer and saves no checkpoint.
func Diagnose(ctx context.Context, table *datasets.Table, opts Options, r *Result) (*Diagnosis, error) {
	return together(ctx, table, opts, r.diagnose)
}

func (r *Result) diagnose(ctx context.Context, table *datasets.Table, opts Options) (*Diagnosis, error) {
	opts.Observer, opts.Checkpoint, opts.Resume = nil, "", ""
	t, err := newTask(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	training, held, err := t.holdOut()
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{Minimum: Number(math.NaN()), MinimumGap: Number(math.NaN()), Rows: "training", Metrics: r.Metrics.Train}
	if !opts.network() {
		if err := d.findOptimum(*t, training, r); err != nil {
			return nil, err
		}
	}
	judged := labelled{rows: training, classes: t.classes}
	if opts.Test != nil {
		d.Rows, d.Metrics = "test", r.Metrics.Test
		if judged, _, err = r.label(t.testRows()); err != nil {
			return nil, err
		}
	} else if held != nil {
		d.Rows, d.Metrics, judged.rows = "held-out", r.Metrics.Holdout, *held
	}
	if judged.classes == nil {
		return d, d.plotRegression(r.Model, judged.rows)
	}
	return d, d.plotClasses(r, judged)
}

func (d *Diagnosis) findOptimum(t task, rows design.Rows, r *Result) (err error) {
	given, best := t.opts, r
	t.opts = given.reference()
	t.opts.L1, t.opts.L2 = Fixed(r.L1), Fixed(r.L2)
	if !given.auto() || given.Tol > defaultTol || r.Status != Converged {
		if best, err = t.fit(rows, ReferenceStage); err != nil {
			return err
		}
	}
	if best.Status != Converged {
		return rows.Context.Err()
	}
	if d.Minimum, d.MinimumGap = best.Objective, best.GapBound; !t.guaranteed(best) {
		return nil
	}
	history := NewHistory() // whose clock, like a fit's, counts the scaling and the search for β
	f, err := t.newSurface(rows, best)
	if err != nil {
		return err
	}
	d.Guarantee, err = f.guarantee(best.Model.Loss)
	if err == nil && d.Guarantee != nil && (!given.uses("gd") || given.Step > 0) {
		d.Descent, err = history, f.descend(d.Guarantee.Beta, history)
	}
	return err
}

// A scored is a model bound to some rows.
type scored struct {
	*model.Model
	x *design.Matrix
}

func architectureOf(m *model.Model) graph.Architecture {
	return graph.ArchitectureOf(m.Layers, m.Activation)
}

func newScored(m *model.Model, rows design.Rows) (scored, error) {
	x, err := design.New(rows, &m.Schema, design.Shape{Intercept: true, TileRows: architectureOf(m).TileRows()})
	return scored{m, x}, err
}

// mean is [design.Matrix.Mean] with each tile's scores.
func (s scored) mean(size int, add func(t *design.Tile, z model.Scores, sums []float64)) ([]float64, error) {
	means := make([]float64, size)
	return means, graph.Scores(s.x, architectureOf(s.Model).Scores, s.Parameters(), means, add)
}
