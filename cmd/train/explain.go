package main

import (
	"cmp"
	"context"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/report"
)

type explainCommand struct {
	JSON          bool `name:"json" help:"Print the importances and curves as one JSON object."`
	reportFlags   `embed:""`
	labelledFlags `embed:""`
}

func (*explainCommand) Help() string {
	return `train explain model.json test.csv
train explain model.json test.csv --report drivers.html`
}

func (e *explainCommand) Run(ctx context.Context, parsed *kong.Context, c *console) error {
	result, table, err := e.load(ctx, c)
	if err != nil {
		return err
	}
	explanation, err := result.Explain(ctx, table)
	if err != nil {
		return err
	}
	err = e.writeReport(parsed, func(command string) ([]byte, error) {
		return report.ExplanationPage(table, result, explanation, command)
	})
	if e.JSON {
		return cmp.Or(err, printJSON(c, explanation))
	}
	c.printPage(report.Explanation(table, result, explanation))
	return err
}
