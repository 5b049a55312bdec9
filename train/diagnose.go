package train

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/diagnose"
	"github.com/descent/descent/train/internal/explain"
	"github.com/descent/descent/train/internal/score"
)

// referenceStage is that of a fit which finds the optimum to measure others against.
const referenceStage = "reference"

// diagnosed lets a result carry its diagnosis out of sight.
type diagnosed = diagnosis.Handle

// startDiagnosis has the task's next fit record its course.
func (t *task) startDiagnosis() *diagnosis.Diagnosis {
	d := diagnosis.New(t.opts.NoStandardize)
	t.opts.watch(diagnose.Follow(d.History))
	return d
}

// startReport returns what gives a fit's result all that Options.Report asks for. That returns the
// fit's own ending, or else its failure.
func (t *task) startReport() func(r *Result, training design.Rows, held *design.Rows, ending error) error {
	var d *diagnosis.Diagnosis
	if t.opts.Report {
		d = t.startDiagnosis()
	}
	return func(r *Result, training design.Rows, held *design.Rows, ending error) error {
		if d == nil || !r.judgeable() {
			return ending
		}
		switch err := t.diagnose(d, r, training, held); {
		case err == nil:
			r.diagnosed = d.Handle()
		case ending == nil:
			return fmt.Errorf("--report: %w", err)
		default:
			r.Notes = append(r.Notes, fmt.Sprintf("There is no report: %v.", err))
		}
		return ending
	}
}

// diagnose completes what a report draws of a fit. Its predictions and importances are those of the
// fairest rows: the test table, else those held out, else the folds, else those that it was trained on.
func (t *task) diagnose(d *diagnosis.Diagnosis, r *Result, training design.Rows, held *design.Rows) (err error) {
	if !t.opts.network() && !t.opts.best() {
		if err := t.findOptimum(d, r, training); err != nil {
			return err
		}
	}
	drawn := columns.Labelled{Rows: training, Classes: t.data.Classes}
	if t.opts.Test != nil {
		if drawn, _, err = r.label(t.testRows()); err != nil {
			return err
		}
	} else if held != nil {
		drawn.Rows = *held
	}
	var folds []explain.Fold
	scored, err := score.Bind(r.Model, score.AsClassesOf(r.Model, drawn.Rows, drawn.Classes))
	if t.opts.drawsFolds() && r.Folds > 0 && err == nil {
		folds, d.ImportanceOfTraining = r.unseen.folds, r.unseen.folds == nil
		scored, err = r.unseen.scores.Rows()
	}
	if err != nil {
		return err
	}
	d.Doubts = t.doubts
	if r.Explanation, err = explain.Explain(r.Model, drawn.Rows, drawn.Classes, folds); err != nil {
		return err
	}
	if drawn.Classes == nil {
		return diagnose.PlotRegression(d, scored)
	}
	return diagnose.PlotClasses(d, scored, r.Prior)
}

// findOptimum fits again, unobserved, unless r is the optimum already.
func (t task) findOptimum(d *diagnosis.Diagnosis, r *Result, rows design.Rows) (err error) {
	given, best := t.opts, r
	t.opts = given.reference()
	t.opts.L1, t.opts.L2, t.opts.Observer = Fixed(r.L1), Fixed(r.L2), nil
	if !given.auto() || given.Tol > defaultTol || r.Status != Converged || given.Balanced { // which moved the intercept
		if best, err = t.fit(rows, referenceStage); err != nil {
			return err
		}
	}
	if best.Status != Converged {
		return rows.Context.Err()
	}
	if d.Minimum, d.MinimumGap = float64(best.Objective), float64(best.GapBound); !t.guaranteed(best) {
		return nil
	}
	history := diagnosis.NewHistory() // whose clock, like a fit's, counts the scaling and the search for β
	f, err := t.newSurface(rows, best)
	if err != nil {
		return err
	}
	d.Guarantee, err = f.Guarantee(best.Model.Loss)
	if err == nil && d.Guarantee != nil && (!given.uses("gd") || given.Step > 0) {
		d.Descent, err = history, f.Descend(d.Guarantee.Beta, history)
	}
	return err
}

// startSurvey finds the guarantee on the objective that best solves, and returns a survey
// for a comparison's runs to draw their paths on. That is nil if there can be no landscape.
func (t *task) startSurvey(d *diagnosis.Diagnosis, best *Result) (*diagnose.Survey, error) {
	if !best.Status.Finished() || oneAgainstRest(best.Model) || t.opts.groups(&best.Model.Schema) {
		return nil, nil
	}
	f, err := t.newSurface(t.data.Rows, best)
	if err == nil && t.guaranteed(best) {
		d.Guarantee, err = f.Guarantee(best.Model.Loss)
	}
	if err != nil {
		return nil, err
	}
	return diagnose.NewSurvey(f)
}

// newSurface returns the objective on some rows, whose optimum is taken to be best's model.
func (t task) newSurface(rows design.Rows, best *Result) (*diagnose.Surface, error) {
	t.opts.Optimizer, t.opts.Method = "gd", nil
	s, err := t.like(best.structure).newSetup(rows)
	if err != nil {
		return nil, err
	}
	s.loss = best.Model.Loss // with the parameter that was chosen for it
	if t.opts.network() {
		return networkSurface(s, best.Model)
	}
	p, err := s.convexProblem(lambdas{best.L1, best.L2})
	if err != nil {
		return nil, err
	}
	risk, err := graph.NewRisk(p.X, model.Network(s.architecture, best.Model.Loss))
	if err != nil {
		return nil, err
	}
	f := &diagnose.Surface{X: p.X, Risk: risk, Start: make([]float64, risk.Size()), Optimum: s.inOptimizerUnits(best.Model)}
	l1 := make([]float64, risk.Size())
	for i := range l1 {
		l1[i] = p.Penalty.L1[i/p.Outputs]
	}
	risk.L2.Set(p.Penalty.L2, p.Outputs)
	risk.L2.Coupled = p.Penalty.AddBlocksTimes
	if best.L1 > 0 {
		f.L1 = optimizers.L1{Lambda: 1, Weights: l1}
	}
	return f, nil
}

func networkSurface(s *setup, best *model.Model) (*diagnose.Surface, error) {
	n, err := s.newNetwork(new(Summary))
	if err != nil {
		return nil, err
	}
	f := &diagnose.Surface{X: n.X, Risk: n.Risk, L1: n.Lasso(), Optimum: s.inOptimizerUnits(best)}
	n.FromTargetUnits(f.Optimum)
	f.Start, err = n.Start(s.opts.Seed)
	return f, err
}

// inOptimizerUnits returns a model's parameters for the setup's centres and scales.
func (s *setup) inOptimizerUnits(m *model.Model) []float64 {
	theta, own := m.Parameters(), m.Schema.Inputs()
	first := feedforward.Layers[model.Layer](s.architecture, len(own), theta)[0]
	for j, input := range s.schema.Inputs() {
		kernel.Axpy(first.Bias, (input.Centre-own[j].Centre)/own[j].Scale, first.Weights[j])
		kernel.Scale(first.Weights[j], input.Scale/own[j].Scale, first.Weights[j])
	}
	if s.opts.NoIntercept {
		return theta[len(first.Bias):]
	}
	return theta
}

// guaranteed reports whether gradient descent has a guarantee on the objective that best solves.
func (t *task) guaranteed(best *Result) bool {
	traits := best.Model.Loss.Traits()
	return !t.opts.network() && !t.opts.constrained() && !t.opts.groups(&best.Model.Schema) && best.Status == Converged &&
		!math.IsInf(traits.MaxCurvature, 1) && !oneAgainstRest(best.Model)
}

// oneAgainstRest reports whether a model is fitted a class at a time.
func oneAgainstRest(m *model.Model) bool {
	return len(m.Layers) == 1 && len(m.Classes) > 2 && !m.Loss.Traits().Coupled
}
