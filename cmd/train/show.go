package main

import (
	"fmt"

	"github.com/descent/descent/model"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

type showCommand struct {
	Model string `arg:"" file:"in" help:"A model that --out saved."`
	JSON  bool   `name:"json" help:"Print the summary as one JSON object."`
}

func (s *showCommand) Run(c *console) error {
	result, err := loadResult(s.Model)
	if err != nil {
		return err
	}
	c.note(result.Notes...)
	if s.JSON {
		return printJSON(c, result.Summary)
	}
	c.printPage(report.Summary(result))
	return nil
}

// loadResult reads a saved model with the summary of its fit.
func loadResult(path string) (*train.Result, error) {
	m, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	result, err := train.Describe(m)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}
