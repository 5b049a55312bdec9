package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/blend"
	"github.com/descent/descent/train/internal/metrics"
	"github.com/descent/descent/train/internal/score"
	"github.com/descent/descent/train/internal/validate"
)

// A Selection says how the model "best" was chosen.
type Selection struct {
	// Rivals were each fitted without some folds of the training rows, and judged on those.
	Rivals []Rival `json:"rivals"`
	// Metrics are those of choosing so, on the same rows. Each part of them is predicted by the
	// blend that the other parts favour, so that no row judges a choice that it helped to make.
	Metrics Metrics `json:"metrics"`
}

// A Rival is one kind of model, and its Share of the chosen model's scores.
type Rival struct {
	Kind    string  `json:"model"`
	Share   float64 `json:"share"`
	Metrics Metrics `json:"metrics"`
}

const (
	// enoughJudged is how many held-out rows settle a blend.
	enoughJudged = 1500
	// mostCurves limits an additive rival's columns times its scores. With more it takes far longer than the others.
	mostCurves = 1000
	// A network has so many members while it is judged, and then in the chosen model.
	judgedMembers, chosenMembers = 2, 8
)

func (o *Options) best() bool { return o.Model == "best" }

func (o *Options) checkBest() error {
	if !o.best() {
		return nil
	}
	for _, c := range []struct {
		given bool
		flags string
	}{
		{o.shaped(), "--hidden, --activation or --members"},
		{o.L1.given || o.L2.given || len(o.PenaltyFactors) > 0 || o.constrained(), "penalty or --constraint"},
		{!o.auto() || o.Step > 0 || o.BatchSize > 0 || o.Epochs > 0, "--optimizer, --step, --batch-size or --epochs"},
		{o.wantsErrors(), "--errors or --cluster"},
		{o.Checkpoint != "" || o.Resume != "", "--checkpoint or --resume"},
	} {
		if c.given {
			return fmt.Errorf("--model best fits several kinds of model, and so takes no %s; leave that out, or name one model", c.flags)
		}
	}
	return nil
}

// A rival is the task of one kind of model, and how its folds have done.
type rival struct {
	*task
	kind  string
	tally metrics.Tally
}

// rivals go from the simplest, which wins a tie. A formula leaves an additive model nothing to
// write, and its smooths leave a network nothing to learn.
func (t *task) rivals() (all []*rival) {
	for _, kind := range []string{"linear", "additive", "mlp"} {
		own := *t
		if own.opts.Model = kind; kind == "linear" {
			own.opts.Model = ""
		}
		if kind == "additive" {
			curves := len(t.features) * feedforward.Outputs(len(t.data.Classes))
			if t.opts.Formula != "" || curves == 0 || curves > mostCurves {
				continue
			}
			own.terms = append(own.usualTerms(), t.opts.Terms...)
		}
		if own.checkSmooths() == nil {
			all = append(all, &rival{task: &own, kind: kind, tally: metrics.Tally{Exact: true}})
		}
	}
	return all
}

// A trial is some held-out rows, the rivals that were fitted without them, and each blend's loss on them.
type trial struct {
	rows     design.Rows
	models   []*model.Model
	baseline metrics.Baseline
	losses   []float64
}

// fitBest judges the rivals, and fits to all the rows those that have a share in the best blend.
func (t *task) fitBest(rows design.Rows, stage string) (*Result, error) {
	rivals := t.rivals()
	var folds []trial
	var notes []string
	err := validate.EnoughFolds(rows, enoughJudged, t.opts.Seed, func(f validate.Fold) error {
		fold := trial{rows: f.Held}
		for k := 0; k < len(rivals); k++ {
			r, err := rivals[k].fitAs(f.Kept, within(stage, rivals[k].kind+" on "+f.Name), judgedMembers)
			switch {
			case err == nil:
				fold.models, fold.baseline = append(fold.models, r.Model), r.baseline()
			case errors.Is(err, errOneClass):
				return nil
			case rows.Context.Err() != nil || len(rivals) == 1:
				return err
			default:
				notes = append(notes, fmt.Sprintf("The %s model was passed over: %v.", rivals[k].kind, err))
				for f := range folds {
					folds[f].models = slices.Delete(folds[f].models, k, k+1)
				}
				rivals = slices.Delete(rivals, k, k+1)
				k--
			}
		}
		folds = append(folds, fold)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("--model best: %w", err)
	}
	selection, err := t.selectAmong(rivals, folds)
	if err != nil {
		return nil, fmt.Errorf("--model best: %w", err)
	}
	r, err := t.fitChosen(rivals, selection, rows, stage)
	if r != nil {
		r.Selection, r.Notes = selection, append(r.Notes, notes...)
	}
	return r, err
}

var errOneClass = errors.New("the rows have one class")

// within names a part of a stage.
func within(stage, part string) string { return strings.TrimPrefix(stage+", "+part, ", ") }

// fitAs fits a fold, and fails unless that gives a model worth judging.
func (v *rival) fitAs(rows design.Rows, stage string, members int) (*Result, error) {
	v.opts.usualMembers = members
	r, err := v.fit(rows, stage)
	switch {
	case err != nil:
		return nil, err
	case len(r.Classes) == 1:
		return nil, errOneClass
	case !r.judgeable() || r.Status == Diverged:
		return nil, r.err(rows.Context)
	}
	return r, nil
}

// selectAmong finds the rivals' shares.
func (t *task) selectAmong(rivals []*rival, folds []trial) (*Selection, error) {
	grid := blend.Grid(len(rivals))
	total := make([]float64, len(grid))
	var halves []trial
	for _, f := range folds {
		for k, v := range rivals {
			if err := v.tally.Add(f.models[k], f.baseline, f.rows, t.data.Classes); err != nil {
				return nil, err
			}
		}
		both, err := t.inHalves(f, grid)
		if err != nil {
			return nil, err
		}
		for _, half := range both {
			kernel.Axpy(total, 1, half.losses)
		}
		halves = append(halves, both...)
	}
	if len(halves) == 0 {
		return nil, errors.New("no fold of the rows has two classes to tell apart")
	}
	// Even where the simplest rival is right, two shares can lower its loss by χ²/rows, which is seldom over
	// 6/rows. Under a log link the loss has no natural zero to measure that from.
	luck := 6 / float64(rivals[0].tally.Metrics().Rows)
	if folds[0].models[0].Loss.Traits().LogLink {
		luck = 0
	}
	chosen, others := metrics.Tally{Exact: true}, make([]float64, len(grid))
	for _, half := range halves {
		kernel.Sub(others, total, half.losses)
		if err := chosen.Add(blend.Of(half.models, grid[blend.Least(others, luck)]), half.baseline, half.rows, t.data.Classes); err != nil {
			return nil, err
		}
	}
	s := &Selection{Metrics: chosen.Metrics()}
	for k, share := range grid[blend.Least(total, luck)] {
		s.Rivals = append(s.Rivals, Rival{rivals[k].kind, share, rivals[k].tally.Metrics()})
	}
	return s, nil
}

// inHalves cuts a fold in two if it can, so that even a lone fold has other rows to choose a blend on.
func (t *task) inHalves(f trial, grid [][]float64) ([]trial, error) {
	split, err := design.NewSplit(f.rows, t.opts.Seed)
	if err != nil {
		return nil, err
	}
	halves := []trial{f}
	if split.MostFolds() > 0 && split.Held(0.5) > 0 {
		halves = append(halves, f)
		halves[0].rows, halves[1].rows = split.Holdout(0.5)
	}
	for h, half := range halves {
		rows := half.rows
		if t.data.Classes != nil {
			rows = score.AsClassesOf(f.models[0], rows, t.data.Classes)
		}
		if t.opts.Balanced {
			for _, class := range rows.ClassTarget {
				rows.ClassWeight = append(rows.ClassWeight, 1/f.baseline.Prior[max(0, int(class))])
			}
		}
		if halves[h].losses, err = blend.Losses(f.models, grid, rows); err != nil {
			return nil, err
		}
	}
	return halves, nil
}

// fitChosen fits the rivals that have a share. A blend's result is that of its last one, less what
// would be true only of that.
func (t *task) fitChosen(rivals []*rival, s *Selection, rows design.Rows, stage string) (r *Result, err error) {
	models, shares := make([]*model.Model, len(rivals)), make([]float64, len(rivals))
	var notes []string
	for k, v := range rivals {
		if shares[k] = s.Rivals[k].Share; shares[k] == 0 {
			continue
		}
		v.opts.usualMembers = chosenMembers
		own := stage
		if slices.ContainsFunc(s.Rivals[k+1:], func(later Rival) bool { return later.Share > 0 }) {
			own = within(stage, v.kind) // an observer follows one fit to each model
		}
		if r, err = v.fit(rows, own); err != nil {
			return r, err
		}
		for i, choice := range r.Choices { // best itself refuses the flags that they name
			r.Choices[i] = strings.Replace(choice, "; --", "; with --model "+cmp.Or(v.opts.Model, "auto")+", --", 1)
		}
		if shares[k] == 1 || !r.judgeable() {
			return r, nil
		}
		if models[k], notes = r.Model, append(notes, r.Notes...); !r.Status.Finished() {
			notes = append(notes, fmt.Sprintf("The %s model did not finish: %s.", v.kind, r.Reason))
		}
	}
	summary := Summary{
		Kind: "blend", Loss: r.Loss, LossParameter: r.LossParameter, ParameterEstimated: r.ParameterEstimated, Intercept: r.Intercept,
		Classes: r.Classes, Prior: r.Prior, BaselineScore: r.BaselineScore, Optimizer: r.Optimizer, Iterations: r.Iterations, Status: Completed, Reason: "completed",
		Objective: unknown, GradientNorm: unknown, GapBound: unknown, Notes: notes,
	}
	return &Result{Summary: summary, Model: blend.Of(models, shares)}, nil
}
