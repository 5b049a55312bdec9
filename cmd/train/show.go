package main

import (
	"fmt"

	"github.com/descent/descent/model"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

type showCommand struct {
	Models       []string `arg:"" file:"in" name:"model" help:"A model that --out saved, or several to set side by side."`
	JSON         bool     `name:"json" xor:"form" help:"Print the summary as one JSON object."`
	Coefficients bool     `xor:"form" help:"Print all the coefficients as CSV, with their errors and ratios, and each level's rows."`
}

func (s *showCommand) Run(c *console) error {
	if s.Coefficients && len(s.Models) > 1 {
		return usage("--coefficients takes one model")
	}
	results := make([]*train.Result, len(s.Models))
	for i, path := range s.Models {
		var err error
		if results[i], err = loadResult(path); err != nil {
			return err
		}
	}
	if len(results) > 1 {
		return s.sideBySide(c, results)
	}
	result := results[0]
	if s.Coefficients && result.Coefficients == nil {
		return fmt.Errorf("%s: the model is a network or a blend, which has no coefficients; train explain says what drives it", s.Models[0])
	}
	c.note(result.Notes...)
	switch {
	case s.JSON:
		return printJSON(c, result.Summary)
	case s.Coefficients:
		_, err := c.stdout.Write(coefficientsCSV(result))
		return err
	}
	c.printPage(report.Summary(result))
	return nil
}

func (s *showCommand) sideBySide(c *console, results []*train.Result) error {
	if !s.JSON {
		c.printPage(report.SideBySide(s.Models, results))
		return nil
	}
	var all struct {
		Models []train.Summary `json:"models"`
		// Tests has that of each model against the one before, or nil.
		Tests []*train.Test `json:"likelihood_ratio_tests"`
	}
	all.Tests = make([]*train.Test, len(results)-1)
	for i, result := range results {
		all.Models = append(all.Models, result.Summary)
		if i == 0 {
			continue
		}
		if test, err := train.LikelihoodRatio(results[i-1], result); err == nil {
			all.Tests[i-1] = &test
		}
	}
	return printJSON(c, all)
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
