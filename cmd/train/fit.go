package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

// What is fitted when no file is named.
const (
	sampleTarget  = "species"
	sampleHoldout = 0.25
)

type fitCommand struct {
	Data []string `arg:"" optional:"" file:"in" help:"Files to read as one table; - is standard input. With none, a sample of penguins."`

	problemFlags `embed:""`

	Optimizer   string  `group:"Optimizer" placeholder:"NAME" suggest:"${optimizers}" help:"One of ${optimizers} (default: auto, the fastest way)."`
	Step        float64 `group:"Optimizer" placeholder:"X" help:"Step size (default: a safe one)."`
	searchFlags `embed:"" group:"Optimizer"`

	Errors  string   `group:"Inference" placeholder:"KIND" suggest:"auto,classical,robust,hc3" help:"Standard errors: auto, classical, robust or hc3. Turns off the default penalty."`
	Cluster []string `group:"Inference" placeholder:"COL" help:"One or two columns to cluster the errors by. Turns off the default penalty."`

	Holdout float64  `group:"Validation" placeholder:"SHARE" help:"Share of the rows to keep out of the fit and judge it on, such as 0.2."`
	CV      int      `group:"Validation" name:"cv" placeholder:"K" help:"Number of folds to cross-validate on."`
	Group   string   `group:"Validation" placeholder:"COL" help:"Column, such as a patient's ID, whose rows stay on one side of every split."`
	Time    string   `group:"Validation" placeholder:"COL" help:"Column of dates or numbers; every split then predicts later rows from earlier ones."`
	Test    []string `group:"Validation" file:"in" sep:"none" placeholder:"FILE" help:"Another file to judge the fit on."`

	decisionFlags `embed:"" group:"Decisions"`

	Out         string `group:"Output" short:"o" file:"out" beside:".partial" placeholder:"FILE" help:"Save the model. An unfinished fit goes to FILE.partial."`
	JSON        bool   `group:"Output" name:"json" help:"Print the summary as one JSON object."`
	Predictions string `group:"Output" file:"out" placeholder:"FILE" help:"Write the prediction of each row that --holdout or --cv held out, as CSV."`
	traceFlags  `embed:"" group:"Output"`
	reportFlags `embed:"" group:"Output"`

	threadFlags     `embed:"" group:"Resources"`
	memoryFlags     `embed:"" group:"Resources"`
	checkpointFlags `embed:"" group:"Resources"`
	mpiFlags        `embed:"" group:"Resources"`
}

type checkpointFlags struct {
	Checkpoint      string        `file:"out" replaces:"resume" placeholder:"FILE" help:"Save the state of the fit at intervals, when interrupted and at the end."`
	CheckpointEvery time.Duration `placeholder:"TIME" help:"Interval between checkpoints, such as 5m (default: 30s)."`
	Resume          string        `file:"in" placeholder:"FILE" help:"Carry on from a checkpoint of the same data and flags. --epochs and --max-iter count what it has done."`
}

func (*fitCommand) Help() string {
	return `train                                           try it on the built-in sample
train houses.csv --target price --holdout 0.2   judge the fit on unseen rows
train churn.csv --l1 cv --out model.json        tune a lasso, and save it
train data.csv --model best --out model.json    predict as well as possible
train digits.csv --model mlp --hidden 128,128   fit a neural network
train data.csv --optimizer gd --trace t.csv     follow plain gradient descent
train predict model.json new.csv --proba        use a saved model`
}

func (f *fitCommand) Run(ctx context.Context, parsed *kong.Context, c *console) error {
	opts, err := f.fitOptions()
	if err != nil {
		return err
	}
	opts.Reducer = c.reducer()
	paceCollector(10, 100)
	began := time.Now()
	table, test, err := f.loadTables(ctx, c)
	if err != nil {
		return err
	}
	opts.Test = test
	loading := time.Since(began)

	finishTrace := f.startTrace(&opts)
	stop := c.watchFitting(&opts)
	result, ending := train.Fit(ctx, table, opts)
	stop()
	if result == nil {
		return ending
	}
	if !c.leads() {
		return nil // the first rank says how it went
	}
	paceCollector(10, 100) // again, as a large model's fit leaves much to collect
	result.Seconds.Load = loading.Seconds()
	c.note(result.Notes...)
	if took := time.Since(began); took > progressDelay && c.watched() {
		c.note("Reading took " + words.Duration(loading) + ", and fitting " + words.Duration(took-loading) + ".")
	}

	// The files come first, and the summary is printed even if one of them fails.
	saved, err := f.save(result)
	draw := func(command string) ([]byte, error) { return report.FitPage(table, result, command) }
	err = cmp.Or(err, finishTrace(), writePredictions(ctx, f.Predictions, result), f.writeReport(parsed, draw), f.print(c, result, saved, opts))
	if err == nil && !result.Status.Finished() {
		return unfinishedError{ending}
	}
	return cmp.Or(err, ending)
}

func (f *fitCommand) fitOptions() (train.Options, error) {
	opts, err := f.options(f.searchFlags)
	if err != nil {
		return opts, err
	}
	opts.Optimizer, opts.Step, opts.Threads = f.Optimizer, f.Step, f.Threads
	opts.Holdout, opts.CV, opts.Report = f.Holdout, f.CV, f.Report != ""
	opts.Group, opts.Time, opts.Predictions = f.Group, f.Time, f.Predictions != ""
	if err := f.decisionFlags.addTo(&opts); err != nil {
		return opts, err
	}
	opts.Errors, opts.Cluster = f.Errors, f.Cluster
	opts.Checkpoint, opts.CheckpointEvery, opts.Resume = f.Checkpoint, f.CheckpointEvery, f.Resume
	if f.Data == nil {
		if opts.Formula == "" {
			opts.Target = cmp.Or(opts.Target, sampleTarget)
		}
		if f.Holdout == 0 && f.CV == 0 && f.Test == nil {
			opts.Holdout = sampleHoldout
		}
	}
	return opts, opts.Check()
}

// loadTables reads the training table, and then any test table in the same way.
func (f *fitCommand) loadTables(ctx context.Context, c *console) (table, test *datasets.Table, err error) {
	memory, err := f.limitMemory(c)
	if err != nil {
		return nil, nil, err
	}
	var testMemory int64
	if f.Test != nil {
		testMemory = memory / 8 // as it is read back only once or twice
	}
	if table, err = f.load(ctx, c, f.Data, memory-testMemory); err != nil || f.Test == nil {
		return table, nil, err
	}
	opts := f.over(table.ReadOptions())
	opts.Memory = testMemory
	test, err = read(ctx, c, f.Test, opts)
	return table, test, err
}

// save writes the model if there is one worth keeping, and returns where.
func (f *fitCommand) save(r *train.Result) (path string, err error) {
	path = f.Out
	if path == "" {
		return "", nil
	}
	if !r.Status.Finished() {
		path += ".partial"
		if !r.Objective.Known() || safefile.IsStream(f.Out) {
			return "", nil
		}
	}
	if err := r.Model.Save(path); err != nil {
		return "", err
	}
	return path, nil
}

func (f *fitCommand) print(c *console, r *train.Result, saved string, opts train.Options) error {
	if saved != "" && saved != f.Out {
		c.note("The fit did not finish, so it is saved as " + saved + " and " + f.Out + " is untouched.")
	}
	if f.JSON {
		return printJSON(c, r.Summary)
	}
	c.introduceSample(f.Data)
	c.printPage(report.Summary(r))
	var p terminal.Page
	opts.Model = "best"
	if f.Model == "" && f.Data != nil && r.Status.Finished() && opts.Check() == nil {
		p.Section("For better predictions, --model best also tries curves and networks.")
	}
	switch {
	case !r.Status.Finished():
	case saved != "":
		p.Section("Saved. To use it: train predict " + shellWord(saved) + " DATA")
	case f.Data == nil:
		p.Section("Try next")
		p.Add(strings.Split(nextSteps, "\n")...)
	case f.Out == "":
		p.Section("The model is not saved; add --out model.json to keep it.")
	}
	if p != nil {
		c.printPage("\n" + p.String())
	}
	return nil
}

const nextSteps = `train --target body_mass_g                      a regression, with p-values
train --model mlp                               a neural network
train compare                                   a race between optimizers
train data.csv --target COL --out model.json    your own file
train --help                                    everything else`
