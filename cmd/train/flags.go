package main

import (
	"runtime"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// problemFlags state an objective: the flags that fit and compare share.
type problemFlags struct {
	columnFlags    `embed:"" group:"Columns"`
	fileFlags      `embed:"" group:"File"`
	modelFlags     `embed:"" group:"Model"`
	objectiveFlags `embed:"" group:"Objective"`
}

type columnFlags struct {
	Target      string            `short:"t" placeholder:"COL" help:"Column to predict (default: the last)."`
	Features    []string          `placeholder:"COL" help:"Columns to predict from (default: all that are fit for it). Write a comma in a name as \\,."`
	Formula     string            `placeholder:"FORMULA" help:"Target and terms in R's notation, such as 'log(price) ~ s(area) + region*rooms'."`
	Ignore      []string          `placeholder:"COL" help:"Columns to leave out."`
	Categorical []string          `placeholder:"COL" help:"Columns of numbers to treat as categories."`
	Weights     string            `placeholder:"COL" help:"Column of the rows' relative importance, or of a proportion's trials."`
	Frequency   string            `placeholder:"COL" help:"Column of how many rows each row stands for."`
	Offset      string            `placeholder:"COL" help:"Column to add to the score."`
	Exposure    string            `placeholder:"COL" help:"Column of time or size at risk, whose log is added to the score."`
	Reference   map[string]string `placeholder:"COL=LEVEL" mapsep:"none" help:"Base level of a text column (default: the first in order). May be repeated."`
	Positive    string            `placeholder:"CLASS" help:"The positive one of two classes (default: the last in order)."`
}

type fileFlags struct {
	Separator  string   `placeholder:"CHAR" suggest:"tab,space" help:"Field separator: one character, tab or space (default: detected)."`
	Header     *bool    `negatable:"" help:"Whether the first row names the columns (default: detected)."`
	Sheet      string   `placeholder:"NAME" help:"Sheet of an xlsx workbook (default: the first with a table)."`
	Skip       int      `zero:"" placeholder:"N" help:"Lines to pass over at the top of each file."`
	NA         []string `name:"na" placeholder:"TEXT" help:"More markers of a missing value, such as -999."`
	Decimal    string   `placeholder:"MARK" help:"Decimal mark, . or , (default: detected)."`
	DateFormat string   `placeholder:"LAYOUT" help:"Layout of dates, such as DD/MM/YYYY."`
	Encoding   string   `placeholder:"NAME" suggest:"utf-8,utf-16le,windows-1252,shift_jis,gbk" help:"Text encoding, such as windows-1252 (default: UTF-8)."`
}

type modelFlags struct {
	Model      string           `short:"m" placeholder:"NAME" suggest:"${models}" help:"One of ${models} (default: from the target)."`
	Loss       string           `placeholder:"NAME" suggest:"${losses}" help:"One of ${losses} (default: the model's usual one)."`
	Parameters kong.Plugins     `embed:""`
	Hidden     []int            `placeholder:"N" help:"Widths of a network's hidden layers."`
	Activation model.Activation `placeholder:"NAME" suggest:"silu,relu,tanh,sigmoid" help:"A network's activation: silu, relu, tanh or sigmoid (default: silu, or relu for a plain network)."`
	Members    int              `placeholder:"N" help:"How many networks to average (default: 4, or 2 for a large job)."`
}

type objectiveFlags struct {
	L2            train.Strength `name:"l2" placeholder:"X|cv" suggest:"cv" help:"Ridge penalty, or cv to tune it."`
	L1            train.Strength `name:"l1" placeholder:"X|cv" suggest:"cv" help:"Lasso penalty, or cv to tune it."`
	NoStandardize bool           `help:"Penalise coefficients in the file's own units."`
	NoIntercept   bool           `help:"Fit no intercept."`
	ClassWeight   *string        `enum:"balanced" placeholder:"balanced" help:"Weigh the rows so that each class counts equally."`
	Constraint    []string       `sep:"none" placeholder:"EXPR" help:"Constraint on the coefficients, such as 'all>=0', '2*a-b<=3' or 'increasing(age)'. May be repeated."`
}

// searchFlags tune an optimizer that the command's own flags name.
type searchFlags struct {
	Shrink    float64 `placeholder:"X" help:"Factor by which backtracking shortens a step."`
	Armijo    float64 `placeholder:"X" help:"Share of the predicted decrease that backtracking demands."`
	Tol       float64 `placeholder:"X" help:"Relative accuracy wanted (default: 1e-6)."`
	MaxIter   int     `placeholder:"N" help:"Most iterations."`
	BatchSize int     `placeholder:"N" help:"Rows in a minibatch of a stochastic method."`
	Epochs    int     `placeholder:"N" help:"Passes over the rows by a stochastic method."`
	Seed      uint64  `zero:"" placeholder:"N" help:"Seed of splits, shuffles and a network's start (default: 0)."`
}

// applyShared acts on the groups of flags that several commands embed.
func applyShared(command *kong.Node) error {
	flags := command.Target.Addr().Interface()
	if f, ok := flags.(interface{ checkForm() error }); ok {
		if err := f.checkForm(); err != nil {
			return usageError{err}
		}
	}
	if f, ok := flags.(interface{ limitThreads() error }); ok {
		return f.limitThreads()
	}
	return nil
}

type threadFlags struct {
	Threads int `placeholder:"N" help:"Cores to use (default: all). The result is the same for any number."`
}

// limitThreads limits the whole process, and so every package in it.
func (f *threadFlags) limitThreads() error {
	if err := (&train.Options{Threads: f.Threads}).Check(); err != nil {
		return err
	}
	runtime.GOMAXPROCS(f.Threads)
	return nil
}

// checkForm finds a bad value before any file is opened.
func (f *fileFlags) checkForm() error { return f.over(datasets.Options{}).Check() }

// over returns opts with the flags that were given in place of its own settings.
func (f *fileFlags) over(opts datasets.Options) datasets.Options {
	opts.Separator, opts.Sheet, opts.Skip, opts.NA = f.Separator, f.Sheet, f.Skip, f.NA
	opts.Decimal, opts.DateFormat, opts.Encoding = f.Decimal, f.DateFormat, f.Encoding
	if f.Header != nil {
		opts.Header = datasets.HeaderNo
		if *f.Header {
			opts.Header = datasets.HeaderYes
		}
	}
	return opts
}

func (f *problemFlags) options(search searchFlags) (train.Options, error) {
	loss, err := f.loss()
	return train.Options{
		Target: f.Target, Features: f.Features, Ignore: f.Ignore, Weights: f.Weights, Offset: f.Offset, Positive: f.Positive,
		Formula: f.Formula, Frequency: f.Frequency, Exposure: f.Exposure, Reference: f.Reference,
		Model: f.Model, Loss: loss, Hidden: f.Hidden, Activation: f.Activation, Members: f.Members,
		L1: f.L1, L2: f.L2, NoStandardize: f.NoStandardize, NoIntercept: f.NoIntercept,
		Balanced: f.ClassWeight != nil, Constraints: f.Constraint,
		Shrink: search.Shrink, Armijo: search.Armijo, Tol: search.Tol, MaxIter: search.MaxIter,
		BatchSize: search.BatchSize, Epochs: search.Epochs, Seed: search.Seed,
	}, err
}
