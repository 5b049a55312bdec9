package main

import (
	"context"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/export"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// A target is the kind of column that a trial predicts.
type target string

const (
	number  target = "number"
	count   target = "count"
	rate    target = "rate" // a count, with an exposure
	amount  target = "amount"
	binary  target = "binary"
	classes target = "classes"
	text    target = "text" // two classes, from free text
)

// A fitTrial is one fit, stated as the command's flags and as the library's options. A formula
// stands only in the latter, and has its part in braces once for each numeric column X.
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

func formula(terms string) options { return options{Formula: "y ~ " + terms} }

var fitTrials = []fitTrial{
	// Losses
	{number, "", options{}},
	{number, "--loss huber", options{Loss: model.Huber{}}},
	{number, "--loss quantile", options{Loss: median}},
	{count, "--model poisson", options{Model: "poisson"}},
	{count, "--model negative-binomial", options{Model: "negative-binomial"}},
	{count, "--model tweedie", options{Model: "tweedie"}},
	{rate, "--exposure exposure", options{Exposure: "exposure"}},
	{amount, "--model gamma", options{Model: "gamma"}},
	{binary, "", options{}},
	{binary, "--loss hinge", options{Loss: model.Hinge{}}},
	{binary, "--loss squared-hinge", options{Loss: model.SquaredHinge{}}},
	{classes, "--model logistic", options{Model: "logistic"}},
	{classes, "--model svm", options{Model: "svm"}},

	// Errors and tests. Many levels are fixed effects.
	{number, "--errors robust", options{Errors: "robust"}},
	{number, "--errors hc3", options{Errors: "hc3"}},
	{number, "--cluster group", options{Cluster: []string{"group"}}},
	{count, "--errors auto --model poisson", options{Errors: "auto", Model: "poisson"}},
	{binary, "--errors robust", options{Errors: "robust"}},
	{classes, "--errors robust --model logistic", options{Errors: "robust", Model: "logistic"}},

	// Terms
	{number, "", formula("{sqrt(abs(X))}")},
	{number, "", formula("{poly(X, 3)}")},
	{number, "", formula("{cut(X, c(-Inf, -1, 0, 1, Inf))}")},
	{number, "", formula("({X})^2")},
	{number, "", formula("x0*group")},
	{number, "", formula("{s(X)} + group")},
	{binary, "", formula("{s(X)} + group")},
	{binary, "", formula("s(x0, x1)")},
	{number, "", formula("s(x0, by=group)")},
	{number, "--constraint increasing(x0)", options{Formula: "y ~ {s(X)}", Constraints: []string{"increasing(x0)"}}},
	{binary, "--l1 0.001", options{Formula: "y ~ {poly(X, 3)}", L1: weak}},
	{text, "", options{}},
	{text, "--l2 0.001", options{L2: weak}},

	// Models that bend
	{number, "--model additive", options{Model: "additive"}},
	{binary, "--model additive", options{Model: "additive"}},
	{classes, "--model additive --loss logistic", options{Model: "additive", Loss: model.Logistic{}}},
	{number, "--model mlp", options{Model: "mlp"}},
	{binary, "--model mlp", options{Model: "mlp"}},
	{rate, "--model best --exposure exposure", options{Model: "best", Exposure: "exposure"}},
	{number, "--model best", options{Model: "best"}},
	{binary, "--model best", options{Model: "best"}},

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
	{number, "--cv 2 --group group", options{CV: 2, Group: "group"}},
	{number, "--cv 5 --time x0", options{CV: 5, Time: "x0"}},
	{binary, "--cv 5 --predictions OUT", options{CV: 5, Predictions: true}},

	// Decisions and reports
	{binary, "--threshold f1", options{TuneThreshold: "f1"}},
	{number, "--interval 0.9", options{Interval: 0.9}},
	{number, "--report OUT", options{Report: true}},
	{binary, "--report OUT", options{Report: true}},
	{classes, "--report OUT --model logistic", options{Report: true, Model: "logistic"}},
	{text, "--report OUT", options{Report: true}},
}

// usedModels are what each useTrial is run on. A rough fit is as dear to use as the best.
var usedModels = []fitTrial{
	{number, "", options{}},
	{binary, "", options{}},
	{classes, "", options{Model: "logistic"}},
	{text, "", options{L2: weak}},
	{number, "additive", options{Model: "additive"}},
	{binary, "mlp", options{Model: "mlp", Epochs: 1}},
}

// A useTrial does something with a fitted model.
type useTrial struct {
	name    string
	command string // in which DATA, MODEL and OUT stand for files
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
	{"predict --explain", "predict MODEL DATA --explain", func(ctx context.Context, f fitted) error {
		e, err := train.NewExplainer(f.Model)
		if err == nil {
			_, err = e.Explain(ctx, f.table)
		}
		return err
	}},
	{"explain", "explain MODEL DATA", func(ctx context.Context, f fitted) error {
		_, err := f.Explain(ctx, f.table)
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
	{"export --go", "export MODEL --go OUT", func(_ context.Context, f fitted) error {
		_, err := export.Go(f.Model, "model")
		return err
	}},
	{"export --onnx", "export MODEL --onnx OUT", func(_ context.Context, f fitted) error {
		_, _, err := export.ONNX(f.Model)
		return err
	}},
	{"coefficients", "show MODEL --coefficients", func(_ context.Context, f fitted) error {
		f.Table()
		return nil
	}},
}

// refused reports whether a model has no such use.
func (t useTrial) refused(m fitTrial) bool {
	return t.name == "export --onnx" && m.target == text || t.name == "coefficients" && m.opts.Model == "mlp"
}
