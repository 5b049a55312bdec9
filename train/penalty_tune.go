package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/path"
)

const defaultFolds = 5

// A tuning chooses penalties for one fit, by cross-validation within its training rows.
type tuning struct {
	task   *task
	setup  *setup
	l1, l2 Strength
	// unit is the fit with penalties of 1, and each of the paths a sequence of multiples.
	unit  glm.Problem
	paths [][]path.Penalty

	ahead []path.Sparse // solutions on all the rows, if they were found beside the folds

	observing sync.Mutex
	progress  Progress
	began     time.Time
}

// tune returns the penalty with the lowest validation loss. For the fit that gives the
// model it records the path, and returns a starting point from it.
func (t *task) tune(s *setup, l1, l2 Strength, summary *Summary, stage string) (_ lambdas, start []float64, err error) {
	s.rows.Spare = new(design.Spare)
	u := &tuning{task: t, setup: s, l1: l1, l2: l2}
	if u.unit, err = s.unitProblem(); err != nil {
		return lambdas{}, nil, err
	}
	if err := u.layPaths(); err != nil {
		return lambdas{}, nil, err
	}
	if u.ofWords() {
		u.unit.X = u.unit.X.Bare() // as the words' rows are large, and each fold has its own
	}
	folds := cmp.Or(t.opts.CV, defaultFolds)
	if stage != "" {
		folds = min(folds, 2*defaultFolds) // within each of many folds, as many again would take their square
	}
	curves, err := u.compare(stage, folds)
	if err != nil {
		return lambdas{}, nil, err
	}
	best := slices.MinFunc(curves, func(a, b *Path) int { return cmp.Compare(a.Mean[a.Chosen], b.Mean[b.Chosen]) })
	path := u.paths[slices.Index(curves, best)]
	if stage == "" && u.ofWords() {
		summary.Choices = append(summary.Choices, u.explain(best, path[best.Chosen]))
	} else if stage == "" {
		if start, err = u.trace(best, path); err == nil {
			summary.Path, summary.Choices = best, append(summary.Choices, u.explain(best, path[best.Chosen]))
		}
	}
	return lambdas{path[best.Chosen].L1, path[best.Chosen].L2}, start, err
}

// ofWords reports whether it tunes only the ridge of a model with free text. That is a default, and
// so is kept short: its folds end once they have held out enoughForWords rows, each is fitted to about
// rowsForWords, and it records no path.
func (u *tuning) ofWords() bool {
	return !u.l1.tuned && slices.ContainsFunc(u.setup.schema.Terms, terms.IsWords)
}

const enoughForWords, rowsForWords = 1000, 15_000

// startProgress counts the fits to come: each path in each fold, and one more on all the rows.
func (u *tuning) startProgress(stage string, folds int) {
	walks, unknown := folds*len(u.paths), math.NaN()
	if stage == "" {
		walks++
	}
	u.began, u.progress = time.Now(), Progress{
		Stage:  within(stage, "tuning"),
		Record: optimizers.Record{Limit: walks * len(u.paths[0]), F: unknown, GradientNorm: unknown, Residual: unknown, Gap: math.Inf(1), Step: unknown},
	}
}

// solved tells the observer of one more fit. A penalty must be chosen, so it cannot stop early.
func (u *tuning) solved() error {
	observer := u.task.opts.Observer
	if observer == nil {
		return nil
	}
	u.observing.Lock()
	defer u.observing.Unlock()
	u.progress.Iteration, u.progress.Elapsed = u.progress.Iteration+1, time.Since(u.began)
	if err := observer(u.progress); !errors.Is(err, optimizers.ErrStop) {
		return err
	}
	return nil
}

// unitProblem states the fit with both penalties at 1, in the coordinates that suit auto.
func (s *setup) unitProblem() (glm.Problem, error) {
	return s.problemIn(true, lambdas{1, 1})
}

// compare returns each path's curve of validation losses. The weakest ridges are the slowest
// to fit, so it does without those that the first fold rules out, unless the others disagree.
func (u *tuning) compare(stage string, folds int) ([]*Path, error) {
	whole := slices.Clone(u.paths)
	curves, cut, err := u.validate(stage, folds, !u.l1.tuned)
	if err == nil && cut > 0 && curves[0].Chosen == cut-1 {
		u.paths = whole
		curves, _, err = u.validate(stage, folds, false)
	}
	return curves, err
}

// contenders returns how far along a path its lowest point may lie, from the mean losses of so
// many rows. Chance moves a difference Δ by about √(4·Δ·loss/rows), so beyond that point the
// losses are three such errors above the lowest.
func contenders(losses []float64, rows int) int {
	const spare = 2 // so that the curve is seen to rise
	lowest, reach := slices.Min(losses), len(losses)
	for reach > 1 && losses[reach-1] > lowest+36*math.Abs(lowest)/float64(rows) {
		reach--
	}
	return min(reach+spare, len(losses))
}

// validate walks each path in each fold, and no further than an earlier fold did. With prune, the
// first fold also cuts the one path down to its contenders; if that drops any, cut is their number.
func (u *tuning) validate(stage string, folds int, prune bool) (curves []*Path, cut int, err error) {
	u.startProgress(stage, folds)
	split, err := design.NewSplit(u.setup.rows, u.task.opts.Seed)
	if err != nil {
		return nil, 0, err
	}
	folds = min(folds, split.MostFolds())
	byPath := make([][]foldLosses, len(u.paths))
	walk := func(k int) foldWalk { return u.walk(split.Fold(k, folds)) }
	if u.setup.rows.Ranks == nil && len(u.paths) == 1 && path.Screens(&u.unit, u.paths[0]) {
		walks := u.walkAbreast(split, folds, stage == "")
		walk = func(k int) foldWalk { return walks[k] }
	}
	for k := 0; k < folds && !(u.ofWords() && k*split.Rows()/folds >= enoughForWords); k++ {
		w := walk(k)
		// Only a fold that lacks a level may find the constraints impossible; the fit will tell.
		if w.err != nil && !errors.Is(w.err, optimizers.ErrInfeasible) {
			return nil, 0, fmt.Errorf("tuning the penalty, fold %d of %d: %w", k+1, folds, w.err)
		}
		for i, losses := range w.losses {
			byPath[i] = append(byPath[i], foldLosses{losses, w.held.Weight})
			u.paths[i] = u.paths[i][:min(len(losses), len(u.paths[i]))]
			if reach := contenders(losses, w.held.Count); prune && k == 0 && reach < len(losses) {
				u.paths[i], cut = u.paths[i][:reach], reach
			}
		}
	}
	curves = make([]*Path, len(u.paths))
	for i, path := range u.paths {
		curves[i] = newPath(path, u.l1.tuned, byPath[i])
	}
	return curves, cut, nil
}

// A foldWalk has one fold's losses along each path.
type foldWalk struct {
	losses [][]float64
	held   *design.Matrix
	err    error
}

func (u *tuning) walk(kept, held design.Rows) (w foldWalk) {
	var unit glm.Problem
	unit, w.held, w.err = u.fold(kept, held)
	for i := 0; i < len(u.paths) && w.held != nil && w.err == nil; i++ {
		var losses []float64
		if losses, w.err = path.Validate(unit, w.held, u.paths[i], u.solved); w.err == nil {
			w.losses = append(w.losses, losses)
		}
	}
	return w
}

// fold learns scaling and levels from the kept rows, and sees the held ones through them.
// The matrix is nil if the fold can say nothing about the penalty.
func (u *tuning) fold(kept, held design.Rows) (unit glm.Problem, _ *design.Matrix, err error) {
	kept.ClassWeight = nil
	bare, err := design.New(kept, design.Encoding{}, design.Shape{})
	if err != nil || bare.Count == 0 {
		return unit, nil, err
	}
	s, err := u.task.like(u.setup.structure).newSetup(kept)
	if err != nil || len(s.classes) == 1 {
		return unit, nil, err
	}
	if s.classes == nil {
		s.loss = u.setup.loss // with the delta that was chosen for it
	}
	if unit, err = s.unitProblem(); err != nil {
		return unit, nil, err
	}
	rows := s.rows
	if rows.Mask = held.Mask; rows.ClassWeight == nil && len(s.classes) < len(u.task.data.Classes) {
		// A class that the fold never saw is missed alike at every penalty.
		rows.ClassWeight = make([]float64, len(u.task.data.Classes))
		for class, name := range u.task.data.Classes {
			if slices.Contains(s.classes, name) {
				rows.ClassWeight[class] = 1
			}
		}
	}
	matrix, err := unit.X.With(rows)
	if err != nil || matrix.Count == 0 {
		return unit, nil, err
	}
	if u.ofWords() {
		err = thin(&unit, rowsForWords)
	} else {
		unit.X, err = s.materialised(unit.X)
	}
	return unit, matrix, err
}

// thin leaves a problem at least so many of its rows, and the same penalty on their total loss. As a
// prior, that is as good for few rows as for many.
func thin(p *glm.Problem, rows int) (err error) {
	all := p.X
	if p.X, err = all.SteadySample(all.Count / rows); err == nil && p.X.Count > 0 {
		p.Penalty = p.Penalty.Scaled(all.Weight/p.X.Weight, all.Weight/p.X.Weight)
	} else {
		p.X = all
	}
	return err
}

func (u *tuning) explain(p *Path, chosen path.Penalty) string {
	what := fmt.Sprintf("%s = %.3g", p.Penalty, p.Values[p.Chosen])
	if u.l1.tuned && u.l2.tuned {
		what += fmt.Sprintf(" and l2 = %.3g", chosen.L2)
	}
	if p.Folds == 0 {
		return fmt.Sprintf("There are too few rows to cross-validate, so the penalty is a middling %s.", what)
	}
	edge := ""
	if p.Chosen == 0 {
		edge = ", the strongest tried"
	} else if p.Chosen == len(p.Values)-1 {
		edge = ", the weakest tried"
	}
	return fmt.Sprintf("Cross-validation on %s chose %s%s.", words.Count(p.Folds, "fold"), what, edge)
}
