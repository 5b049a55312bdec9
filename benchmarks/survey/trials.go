package main

import (
	"context"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// A target is the kind of column that a trial predicts.
type target string

const (
	number  target = "number"
	count   target = "count"
	binary  target = "binary"
	classes target = "classes"
)

// A fitTrial is one fit, stated as the command's flags and as the library's options.
type fitTrial struct {
	target target
	flags  string
	opts   options
}

type options = train.Options

var (
	weak, none, tuned = train.Fixed(0.001), train.Fixed(0), train.Tuned()
	median            = model.Quantile{Q: 0.5}
)

func subjectTo(constraints ...string) options { return options{Constraints: constraints} }

var fitTrials = []fitTrial{
	// Losses
	{number, "", options{}},
	{number, "--loss huber", options{Loss: model.Huber{}}},
	{number, "--loss quantile", options{Loss: median}},
	{count, "--model poisson", options{Model: "poisson"}},
	{binary, "", options{}},
	{binary, "--loss hinge", options{Loss: model.Hinge{}}},
	{binary, "--loss squared-hinge", options{Loss: model.SquaredHinge{}}},
	{classes, "--model logistic", options{Model: "logistic"}},
	{classes, "--model svm", options{Model: "svm"}},
	{number, "--model mlp", options{Model: "mlp"}},
	{binary, "--model mlp", options{Model: "mlp"}},

	// Penalties
	{number, "--l2 0.001", options{L2: weak}},
	{number, "--l1 0.001", options{L1: weak}},
	{number, "--l1 0.001 --l2 0.001", options{L1: weak, L2: weak}},
	{number, "--l1 0.001 --loss quantile", options{L1: weak, Loss: median}},
	{count, "--l1 0.001 --model poisson", options{L1: weak, Model: "poisson"}},
	{binary, "--l2 0", options{L2: none}},
	{binary, "--l1 0.001", options{L1: weak}},
	{binary, "--l1 0.001 --loss hinge", options{L1: weak, Loss: model.Hinge{}}},
	{binary, "--no-standardize", options{NoStandardize: true}},
	{binary, "--class-weight balanced", options{Balanced: true}},
	{classes, "--l1 0.001 --model logistic", options{L1: weak, Model: "logistic"}},
	{number, "--l2 cv", options{L2: tuned}},
	{number, "--l1 cv", options{L1: tuned}},
	{binary, "--l2 cv", options{L2: tuned}},
	{binary, "--l1 cv", options{L1: tuned}},

	// Constraints
	{number, "--constraint all>=0", subjectTo("all>=0")},
	{number, "--constraint l2<=0.1", subjectTo("l2<=0.1")},
	{number, "--constraint l1<=0.1", subjectTo("l1<=0.1")},
	{number, "--constraint sum=1 --constraint all>=0", subjectTo("sum=1", "all>=0")},
	{binary, "--constraint all>=0", subjectTo("all>=0")},
	{binary, "--constraint l2<=0.1", subjectTo("l2<=0.1")},
	{binary, "--constraint sum=0", subjectTo("sum=0")},
	{number, "--constraint l1<=0.1 --loss quantile", options{Constraints: []string{"l1<=0.1"}, Loss: median}},
	{count, "--constraint sum=1 --model poisson", options{Constraints: []string{"sum=1"}, Model: "poisson"}},

	// Optimizers
	{number, "--optimizer exact", options{Optimizer: "exact"}},
	{binary, "--optimizer gd", options{Optimizer: "gd"}},
	{binary, "--optimizer backtracking", options{Optimizer: "backtracking"}},
	{binary, "--optimizer nesterov", options{Optimizer: "nesterov"}},
	{binary, "--optimizer lbfgs", options{Optimizer: "lbfgs"}},
	{binary, "--optimizer newton", options{Optimizer: "newton"}},
	{binary, "--optimizer cd", options{Optimizer: "cd"}},
	{binary, "--optimizer subgradient", options{Optimizer: "subgradient"}},
	{binary, "--optimizer sgd", options{Optimizer: "sgd"}},
	{binary, "--optimizer adam", options{Optimizer: "adam"}},
	{binary, "--optimizer adagrad", options{Optimizer: "adagrad"}},

	// Validation
	{number, "--holdout 0.2", options{Holdout: 0.2}},
	{number, "--cv 5", options{CV: 5}},
	{binary, "--holdout 0.2", options{Holdout: 0.2}},
	{binary, "--cv 5", options{CV: 5}},
}

// A useTrial does something with a fitted model, for each kind of target but counts.
type useTrial struct {
	name    string
	command string // in which DATA and MODEL stand for files
	call    func(context.Context, fitted) error
}

// fitted is a table, a fit to it, and the file that holds the model.
type fitted struct {
	*train.Result
	table *datasets.Table
	path  string
}

var useTrials = []useTrial{
	{"predict", "predict MODEL DATA", func(ctx context.Context, f fitted) error {
		_, err := f.Model.Predict(ctx, f.table)
		return err
	}},
	{"evaluate", "evaluate MODEL DATA", func(ctx context.Context, f fitted) error {
		_, err := f.Evaluate(ctx, f.table)
		return err
	}},
	{"save", "", func(_ context.Context, f fitted) error { return f.Model.Save(f.path) }},
	{"load", "show MODEL --json", func(_ context.Context, f fitted) error {
		m, err := model.Load(f.path)
		if err == nil {
			_, err = train.Describe(m)
		}
		return err
	}},
}
