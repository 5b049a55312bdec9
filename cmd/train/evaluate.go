package main

import (
	"context"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

type evaluateCommand struct {
	JSON          bool `name:"json" help:"Print the metrics as one JSON object."`
	labelledFlags `embed:""`
}

// labelledFlags name a saved model, and files that have its columns and its target.
type labelledFlags struct {
	Model string   `arg:"" file:"in" help:"A model that --out saved."`
	Data  []string `arg:"" file:"in" help:"Files with the model's columns and its target; - is standard input."`

	threadFlags `embed:""`
	memoryFlags `embed:""`
	fileFlags   `embed:"" group:"File"`
}

type evaluationJSON struct {
	Rows        int `json:"rows"`
	RowsSkipped int `json:"rows_skipped"`
	Metrics     struct {
		Test train.Metrics `json:"test"`
	} `json:"metrics"`
	Notes []string `json:"notes,omitempty"`
}

func (*evaluateCommand) Help() string { return "train evaluate model.json test.csv" }

func (e *evaluateCommand) Run(ctx context.Context, c *console) error {
	result, table, err := e.load(ctx, c)
	if err != nil {
		return err
	}
	evaluation, err := result.Evaluate(ctx, table)
	if err != nil {
		return err
	}
	c.note(evaluation.Notes...)
	if e.JSON {
		out := evaluationJSON{Rows: evaluation.Rows, RowsSkipped: evaluation.RowsSkipped, Notes: evaluation.Notes}
		out.Metrics.Test = evaluation.Metrics
		return printJSON(c, out)
	}
	c.printPage(report.Evaluation(table, result, evaluation))
	return nil
}

func (f *labelledFlags) load(ctx context.Context, c *console) (*train.Result, *datasets.Table, error) {
	result, err := loadResult(f.Model)
	if err != nil {
		return nil, nil, err
	}
	opts := f.over(result.ReadOptions())
	if opts.Memory, err = f.limitMemory(c); err != nil {
		return nil, nil, err
	}
	table, err := read(ctx, c, f.Data, opts)
	return result, table, err
}
