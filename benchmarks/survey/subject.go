package main

import (
	"context"
	"fmt"
	"path/filepath"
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
	fit                *train.Result // once a trial has needed one
}

// A shape is the size of a generated file.
type shape struct{ rows, columns, levels, classes int }

func (s *survey) shapes(t target) (all []shape) {
	classCounts := counts{1}
	if t == classes {
		classCounts = s.classes
	}
	for _, rows := range s.rows {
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
	number: synthetic.Gaussian, count: synthetic.Poisson, binary: synthetic.Bernoulli, classes: synthetic.Categorical,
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
		data := synthetic.Dense{Rows: h.rows, Columns: h.columns, Levels: h.levels, Outputs: h.classes, Respond: responses[t]}
		if err := synthetic.File(u.path, 1, data.Write); err != nil {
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
func (s *survey) addFile(arg string) (err error) {
	path, column, _ := strings.Cut(arg, "=")
	u := &subject{name: filepath.Base(path), path: path}
	if err := u.read(); err != nil {
		return err
	}
	if u.fit, err = train.Fit(context.Background(), u.table, options{Target: column}); err != nil {
		return err
	}
	kinds := []target{classes}
	switch u.column = u.fit.Target; len(u.fit.Classes) {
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
	u.table, err = datasets.Read(context.Background(), datasets.Options{}, u.path)
	return err
}

// fitted saves a model of the subject. A rough one is as dear to use as the best.
func (u *subject) fitted(t target, path string) (_ fitted, err error) {
	if u.fit == nil {
		opts := options{Target: u.column, L2: weak, Optimizer: "sgd", Epochs: 1}
		if t == classes {
			opts.Model = "logistic"
		}
		if u.fit, err = train.Fit(context.Background(), u.table, opts); u.fit == nil {
			return fitted{}, err
		}
	}
	return fitted{u.fit, u.table, path}, u.fit.Model.Save(path)
}
