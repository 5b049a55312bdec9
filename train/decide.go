package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/conformal"
	"github.com/descent/descent/train/internal/score"
	"github.com/descent/descent/train/internal/validate"
)

// enoughUnseen is how many out-of-fold predictions settle a threshold or an interval.
const enoughUnseen = 100_000

func (o *Options) checkDecisions() error {
	switch {
	case !(o.Threshold >= 0 && o.Threshold < 1):
		return fmt.Errorf("--threshold is a probability between 0 and 1, not %g", o.Threshold)
	case o.TuneThreshold != "" && score.Criteria[o.TuneThreshold] == nil:
		return fmt.Errorf("--threshold can be tuned for f1 or balanced, not %q", o.TuneThreshold)
	case o.TuneThreshold != "" && o.Threshold != 0:
		return errors.New("set Options.Threshold or Options.TuneThreshold, not both")
	case !(o.Interval >= 0 && o.Interval < 1):
		return fmt.Errorf("--interval is the share of rows to cover, such as 0.9, not %g", o.Interval)
	}
	return nil
}

// checkDecisions refuses those that the target does not allow.
func (t *task) checkDecisions() error {
	traits, target := t.loss.Traits(), t.data.Target.Name
	switch threshold := t.opts.Threshold != 0 || t.opts.TuneThreshold != ""; {
	case t.opts.Interval != 0 && traits.Classifies:
		return optionError{fmt.Errorf("--interval is for a number, and %q is fitted as classes, whose probabilities say how sure the model is", target)}
	case !threshold:
	case !traits.Classifies:
		return optionError{fmt.Errorf("--threshold needs a classifier, and %q is fitted as a number; use --model logistic", target)}
	case len(t.data.Classes) != 2:
		return optionError{fmt.Errorf("--threshold needs two classes, and %q has %d; --class-weight balanced favours the rare ones", target, len(t.data.Classes))}
	case !traits.Probabilistic:
		return optionError{fmt.Errorf("--threshold is a probability, and the %s loss gives none; use --model logistic, or --class-weight balanced", traits.Name)}
	}
	return nil
}

// decide gives a model that was fitted to some rows its threshold or its interval, from those rows alone.
func (t *task) decide(r *Result, rows design.Rows, stage string) error {
	if err := t.calibrate(r, rows); err != nil {
		return err
	}
	usable := r.Status.Finished() || stage != "" // every fold is judged
	if t.opts.TuneThreshold != "" && len(r.Model.Classes) == 2 && usable {
		if err := t.tuneThreshold(r, rows, stage); err != nil {
			return fmt.Errorf("tuning the threshold: %w", err)
		}
	}
	if t.opts.Threshold != 0 && len(r.Model.Classes) == 2 {
		r.Model.Threshold = t.opts.Threshold
	}
	if t.opts.Interval != 0 && usable {
		if err := t.findInterval(r, rows, stage); err != nil {
			return fmt.Errorf("--interval %g: %w", t.opts.Interval, err)
		}
		r.Interval = t.opts.Interval
	}
	r.Threshold = r.Model.Threshold
	return nil
}

// calibrate takes balanced class weights out of the probabilities, and keeps them in the decisions.
func (t *task) calibrate(r *Result, rows design.Rows) error {
	m := r.Model
	if !t.opts.Balanced || !m.Loss.Traits().Probabilistic || len(m.Classes) < 2 {
		return nil
	}
	scored, err := score.Bind(m, rows)
	if err != nil {
		return err
	}
	shifts, err := scored.Calibration(r.Prior)
	if err != nil {
		return err
	}
	kernel.Axpy(m.Layers[len(m.Layers)-1].Bias, 1, shifts)
	r.Calibration = shifts
	r.Choices = append(r.Choices, fmt.Sprintf(
		"Classes count equally in the fit. The model adds %s to the fit's scores, so that probabilities match the classes' true shares.",
		strings.Trim(fmt.Sprintf("%.4g", shifts), "[]")))
	if len(m.Classes) == 2 {
		m.Threshold = min(1/(1+math.Exp(-shifts[0])), math.Nextafter(1, 0))
		return nil
	}
	for _, shift := range shifts {
		m.ClassWeights = append(m.ClassWeights, math.Exp(-shift))
	}
	return nil
}

// outOfFold scores rows by fits to others of them, which have the penalty that r has.
func (t task) outOfFold(r *Result, rows design.Rows, stage string) (score.Rows, error) {
	if !t.opts.ensemble() && !t.opts.best() {
		t.opts.L1, t.opts.L2 = Fixed(r.L1), Fixed(r.L2)
	}
	saved, err := score.NewSaved(r.Model, score.AsClassesOf(r.Model, rows, t.data.Classes))
	if err != nil {
		return score.Rows{}, err
	}
	err = validate.EnoughFolds(rows, enoughUnseen, t.opts.Seed, func(f validate.Fold) error {
		fold, err := t.fit(f.Kept, within(stage, "calibrating on "+f.Name))
		if err != nil {
			return err
		}
		return cmp.Or(t.calibrate(fold, f.Kept), saved.Add(fold.Model, f.Held))
	})
	if err != nil {
		return score.Rows{}, err
	}
	return saved.Rows()
}

func (t *task) tuneThreshold(r *Result, rows design.Rows, stage string) error {
	unseen, err := t.outOfFold(r, rows, stage)
	if err != nil {
		return err
	}
	r.Model.Threshold, err = unseen.BestThreshold(score.Criteria[t.opts.TuneThreshold], enoughUnseen)
	criterion := map[string]string{"f1": "F1", "balanced": "balanced accuracy"}[t.opts.TuneThreshold]
	r.Choices = append(r.Choices, fmt.Sprintf("The threshold is the one with the best %s in folds of the training rows.", criterion))
	return err
}

func (t *task) findInterval(r *Result, rows design.Rows, stage string) error {
	unseen, err := t.outOfFold(r, rows, stage)
	if err != nil {
		return err
	}
	v, err := conformal.Interval(unseen, t.opts.Interval, t.opts.Seed, t.fitSpread)
	if err != nil {
		return err
	}
	v.Min, v.Max, err = conformal.Limits(rows)
	r.Model.Interval = v
	return err
}

// fitSpread is a [conformal.Fitter] with the task's terms.
func (t *task) fitSpread(rows design.Rows, l2 float64) (*model.Model, error) {
	spread := &task{opts: Options{L2: Fixed(l2)}, structure: structure{terms: t.terms}, loss: model.Poisson{}, refitting: true}
	spread.data.Rows, spread.data.Target = rows, rows.Target.(*datasets.Column)
	r, err := spread.fit(rows, "spread")
	if err != nil {
		return nil, err
	}
	return r.Model, nil
}
