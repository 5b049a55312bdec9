package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/train"
)

// compareSampleTarget makes the sample a least-squares problem, which every optimizer can solve.
const compareSampleTarget = "body_mass_g"

type compareCommand struct {
	Data []string `arg:"" optional:"" file:"in" help:"Files to read as one table; - is standard input. With none, a sample of penguins."`

	problemFlags `embed:""`

	Optimizer   []string  `group:"Optimizer" placeholder:"NAME" suggest:"auto,gd,backtracking,nesterov,lbfgs,newton,cd,subgradient,sgd,adam,adagrad,exact" help:"Optimizers to compare (default: the usual ones, or gd if there are steps)."`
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
	finishTrace := f.startTrace(&opts, func(stage string) bool { return !strings.HasPrefix(stage, train.ReferenceStage) })
	opts.Survey = f.Report != ""
	stop := c.watchFitting(&opts)
	comparison, interruption := train.Compare(ctx, table, opts, candidates...)
	stop()
	if comparison == nil {
		return interruption
	}
	c.note(comparison.Reference.Notes...)
	return cmp.Or(finishTrace(), f.reportComparison(ctx, parsed.Args, table, &opts, comparison), f.print(c, comparison), interruption)
}

func (f *compareCommand) compareOptions() (train.Options, []train.Candidate, error) {
	opts, err := f.options(f.searchFlags)
	if err != nil {
		return opts, nil, err
	}
	if opts.Threads = f.Threads; f.Data == nil {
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
	if len(candidates) > len(runMarks) {
		return opts, nil, usage("that makes " + integer(len(candidates)) + " runs, and the limit is " + integer(len(runMarks)))
	}
	return opts, candidates, opts.CheckCandidates(candidates)
}

func (f *compareCommand) print(c *console, comparison *train.Comparison) error {
	if f.JSON {
		return printJSON(c, newComparisonJSON(comparison))
	}
	var p page
	if f.Data == nil {
		p.section(sampleNotice)
	}
	p.comparison(comparison)
	c.print(p...)
	if chart := descentChart(comparison); chart != nil {
		chart.Colour = c.colourful()
		c.print("", "Distance from the optimum against iterations, both on log scales")
		c.printDrawing(chart.Lines())
	}
	return nil
}
