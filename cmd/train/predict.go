package main

import (
	"context"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
)

type predictCommand struct {
	Model string   `arg:"" file:"in" help:"A model that --out saved."`
	Data  []string `arg:"" file:"in" help:"Files with the model's columns, in any order; - is standard input."`

	Proba       bool     `help:"Add a column p(CLASS) with the probability of each class."`
	Keep        []string `placeholder:"COL" help:"Columns to copy to the output, such as an id."`
	threadFlags `embed:""`
	fileFlags   `embed:"" group:"File"`
}

func (*predictCommand) Help() string {
	return `train predict model.json new.csv > predictions.csv
train predict model.json new.csv --proba --keep id`
}

func (p *predictCommand) Run(ctx context.Context, c *console) error {
	m, err := model.Load(p.Model)
	if err != nil {
		return err
	}
	if traits := m.Loss.Traits(); p.Proba && !traits.Probabilistic {
		return usage("--proba needs a model with the logistic loss, and " + p.Model + " has the " + traits.Name + " loss")
	}
	opts := p.over(m.ReadOptions())
	opts.Keep = p.Keep

	labels := make([][]byte, len(m.Classes))
	for k, class := range m.Classes {
		labels[k] = appendCell(nil, class)
	}
	var notes []string
	var mismatches []model.Mismatch
	text, stop := p.header(m), func() {}
	if !c.onScreen { // where the rows themselves show the progress
		stop = c.watchReading("predicting", &opts)
	}
	err = datasets.Scan(ctx, opts, func(table *datasets.Table) error {
		if notes = append(notes, table.Notes()...); table.Rows() == 0 {
			return nil
		}
		predictions, err := m.Predict(ctx, table)
		if err != nil {
			return err
		}
		mismatches = addMismatches(mismatches, predictions.Mismatches)
		text = p.appendRows(text, table, predictions, labels)
		_, err = c.stdout.Write(text)
		text = text[:0]
		return err
	}, p.Data...)
	stop()
	if err != nil {
		return err
	}
	for _, mismatch := range mismatches {
		notes = append(notes, mismatch.String())
	}
	c.note(notes...)
	return nil
}

func (p *predictCommand) header(m *model.Model) []byte {
	names := append(slices.Clone(p.Keep), "prediction")
	if p.Proba {
		for _, class := range m.Classes {
			names = append(names, "p("+class+")")
		}
	}
	return appendRecord(nil, names...)
}

func (p *predictCommand) appendRows(text []byte, table *datasets.Table, predictions *model.Predictions, labels [][]byte) []byte {
	kept := make([][]string, len(p.Keep))
	for j := range kept {
		kept[j] = table.Kept(j)
	}
	for row, value := range predictions.Values {
		for _, cells := range kept {
			text = append(appendCell(text, cells[row]), ',')
		}
		if len(labels) > 0 {
			text = append(text, labels[int(value)]...)
		} else {
			text = appendNumber(text, value)
		}
		if p.Proba {
			for _, probability := range predictions.Probabilities(row) {
				text = appendNumber(append(text, ','), probability)
			}
		}
		text = append(text, '\n')
	}
	return text
}

func addMismatches(total, more []model.Mismatch) []model.Mismatch {
	for _, m := range more {
		i := slices.IndexFunc(total, func(t model.Mismatch) bool { return t.Column == m.Column })
		if i < 0 {
			total = append(total, m)
			continue
		}
		total[i].Respelled += m.Respelled
		total[i].Unseen += m.Unseen
	}
	return total
}
