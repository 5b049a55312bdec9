package main

import (
	"cmp"
	"context"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

// compareSampleTarget makes the sample a least-squares problem, which every optimizer can solve.
const compareSampleTarget = "body_mass_g"

// mostRuns is how many the summary has letters for.
const mostRuns = 52

type compareCommand struct {
	Data []string `arg:"" optional:"" file:"in" help:"Files to read as one table; - is standard input. With none, a sample of penguins."`

	problemFlags `embed:""`

	Optimizer   []string  `group:"Optimizer" placeholder:"NAME" suggest:"${optimizers}" help:"Optimizers to compare (default: the usual ones, or gd if there are steps)."`
	Step        []float64 `group:"Optimizer" placeholder:"X" help:"Step sizes to try with each optimizer that has one."`
	searchFlags `embed:"" group:"Optimizer"`

	JSON        bool `group:"Output" name:"json" help:"Print the comparison as one JSON object."`
	traceFlags  `embed:"" group:"Output"`
	reportFlags `embed:"" group:"Output"`

	threadFlags `embed:"" group:"Resources"`
	memoryFlags `embed:"" group:"Resources"`
}

func (*compareCommand) Help() string {
	return `train compare --optimizer gd,backtracking,nesterov,lbfgs,exact
train compare --step 0.01,0.1,1,3
train compare churn.csv --l2 0.01 --optimizer gd,newton --trace runs.csv`
}

func (f *compareCommand) Run(ctx context.Context, parsed *kong.Context, c *console) error {
	opts, candidates, err := f.compareOptions()
	if err != nil {
		return err
	}
	memory, err := f.limitMemory(c)
	if err != nil {
		return err
	}
	table, err := f.load(ctx, c, f.Data, memory)
	if err != nil {
		return err
	}
	finishTrace := f.startTrace(&opts)
	opts.Report = f.Report != ""
	stop := c.watchFitting(&opts)
	comparison, interruption := train.Compare(ctx, table, opts, candidates...)
	stop()
	if comparison == nil {
		return interruption
	}
	c.note(comparison.Reference.Notes...)
	draw := func(command string) ([]byte, error) { return report.ComparisonPage(table, comparison, command) }
	return cmp.Or(finishTrace(), f.writeReport(parsed, draw), f.print(c, comparison), interruption)
}

func (f *compareCommand) compareOptions() (train.Options, []train.Candidate, error) {
	opts, err := f.options(f.searchFlags)
	if err != nil {
		return opts, nil, err
	}
	opts.Threads = f.Threads
	if f.Data == nil && opts.Formula == "" {
		opts.Target = cmp.Or(opts.Target, compareSampleTarget)
	}
	names := f.Optimizer
	if names == nil && f.Step != nil {
		names = []string{"gd"}
	}
	candidates, err := train.Candidates(names, f.Step)
	if err != nil {
		return opts, nil, err
	}
	if len(candidates) > mostRuns {
		return opts, nil, usage("that makes " + words.Integer(len(candidates)) + " runs, and the limit is " + words.Integer(mostRuns))
	}
	return opts, candidates, opts.CheckCandidates(candidates)
}

func (f *compareCommand) print(c *console, comparison *train.Comparison) error {
	if f.JSON {
		return printJSON(c, newComparisonJSON(comparison))
	}
	c.introduceSample(f.Data)
	c.printPage(report.Comparison(comparison, c.colourful()))
	return nil
}

type comparisonJSON struct {
	Model      string       `json:"model"`
	Loss       string       `json:"loss"`
	Target     string       `json:"target"`
	Rows       int          `json:"rows"`
	L1         float64      `json:"l1"`
	L2         float64      `json:"l2"`
	Minimum    train.Number `json:"minimum"`
	MinimumGap train.Number `json:"minimum_gap_bound"`
	Runs       []runJSON    `json:"runs"`
}

type runJSON struct {
	Optimizer   string       `json:"optimizer"`
	Step        float64      `json:"step,omitempty"`
	Status      train.Status `json:"status"`
	Reason      string       `json:"reason"`
	Iterations  int          `json:"iterations"`
	Evaluations int          `json:"evaluations"`
	Objective   train.Number `json:"objective"`
	Distance    train.Number `json:"distance"`
	Seconds     float64      `json:"seconds"`
}

func newComparisonJSON(c *train.Comparison) comparisonJSON {
	r := c.Reference
	out := comparisonJSON{r.Kind, r.Loss, r.Target, r.Rows, r.L1, r.L2, c.Minimum, c.MinimumGap, []runJSON{}}
	for _, run := range c.Runs {
		out.Runs = append(out.Runs, runJSON{
			run.Candidate.Optimizer, run.Candidate.Step, run.Status, run.Reason,
			run.Iterations, run.Evaluations, run.Objective, run.Excess, run.Seconds.Fit,
		})
	}
	return out
}
