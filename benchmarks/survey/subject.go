package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/descent/descent/benchmarks/internal/synthetic"
	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

// A subject is a file to run the trials on.
type subject struct {
	name, path, column string
	size               float64 // against which growth is measured, or 0
	table              *datasets.Table
	fits               map[string]*train.Result // of the usedModels, once a trial has needed them
}

// A shape is the size of a generated file.
type shape struct{ rows, columns, levels, classes int }

func (s *survey) shapes(t target) (all []shape) {
	classCounts := counts{1}
	if t == classes {
		classCounts = s.classes
	}
	for _, rows := range s.rows {
		if t == text {
			all = append(all, shape{rows: max(rows/10, 50), columns: 1, classes: 1})
			continue
		}
		for _, columns := range s.columns {
			for _, levels := range s.levels {
				for _, classes := range classCounts {
					all = append(all, shape{rows, columns, levels, classes})
				}
			}
		}
	}
	return all
}

var responses = map[target]synthetic.Response{
	number: synthetic.Gaussian, count: synthetic.Poisson, rate: synthetic.Poisson, amount: synthetic.Gamma,
	binary: synthetic.Bernoulli, classes: synthetic.Categorical,
}

// subjects returns the files with a kind of target, which it generates or reads the first time.
func (s *survey) subjects(t target) ([]*subject, error) {
	if s.byTarget[t] != nil || s.ownFiles {
		return s.byTarget[t], nil
	}
	for _, h := range s.shapes(t) {
		name := fmt.Sprintf("%dx%d", h.rows, h.columns)
		if h.levels > 0 {
			name += fmt.Sprintf(", %d levels", h.levels)
		}
		if t == classes {
			name += fmt.Sprintf(", %d classes", h.classes)
		}
		u := &subject{name: name, path: filepath.Join(s.dir, fmt.Sprintf("%s %s.csv", t, name)), column: "y"}
		u.size = float64(h.rows) * float64(h.columns*max(1, h.levels)*h.classes)
		data := synthetic.Dense{Rows: h.rows, Columns: h.columns, Levels: h.levels, Outputs: h.classes, Respond: responses[t], Exposed: t == rate}.Write
		if t == text {
			data = synthetic.Reviews(h.rows)
		}
		if err := synthetic.File(u.path, 1, data); err != nil {
			return nil, err
		}
		if err := u.read(); err != nil {
			return nil, err
		}
		s.byTarget[t] = append(s.byTarget[t], u)
	}
	return s.byTarget[t], nil
}

// addFile takes FILE or FILE=TARGET, and learns the kind of target from the default fit.
func (s *survey) addFile(arg string) error {
	path, column, _ := strings.Cut(arg, "=")
	u := &subject{name: filepath.Base(path), path: path}
	if err := u.read(); err != nil {
		return err
	}
	fit, err := train.Fit(context.Background(), u.table, options{Target: column})
	if err != nil {
		return err
	}
	kinds := []target{classes}
	switch u.column = fit.Target; len(fit.Classes) {
	case 0:
		kinds = []target{number, count}
	case 2:
		kinds = []target{binary}
	}
	for _, t := range kinds {
		s.byTarget[t] = append(s.byTarget[t], u)
	}
	s.ownFiles = true
	return nil
}

func (u *subject) read() (err error) {
	u.fits = map[string]*train.Result{}
	u.table, err = datasets.Read(context.Background(), datasets.Options{}, u.path)
	return err
}

// fitted saves a model of the subject.
func (u *subject) fitted(m fitTrial, path string) (fitted, error) {
	if u.fits[m.name()] == nil {
		r, err := train.Fit(context.Background(), u.table, u.complete(m.opts))
		if r == nil {
			return fitted{}, err
		}
		u.fits[m.name()] = r
	}
	return fitted{u.fits[m.name()], u.table, path}, u.fits[m.name()].Model.Save(path)
}

var braces = regexp.MustCompile(`\{.*\}`)

// complete gives options the subject's target, or writes out their formula for its columns.
func (u *subject) complete(opts options) options {
	if opts.Formula == "" {
		opts.Target = u.column
	}
	opts.Formula = braces.ReplaceAllStringFunc(opts.Formula, func(term string) string {
		var terms []string
		for _, c := range u.table.Columns() {
			if c.Kind == datasets.Number && c.Name != u.column {
				terms = append(terms, strings.ReplaceAll(strings.Trim(term, "{}"), "X", c.Name))
			}
		}
		return strings.Join(terms, " + ")
	})
	return opts
}
