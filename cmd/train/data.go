package main

import (
	"context"

	"github.com/descent/descent/datasets"
)

// What is fitted when no file is named.
const (
	sampleTarget  = "species"
	sampleHoldout = 0.25
)

// load reads the table to train on, which is the sample if there are no paths.
func (f *problemFlags) load(ctx context.Context, c *console, paths []string, opts datasets.Options) (*datasets.Table, error) {
	if paths == nil {
		return datasets.Penguins(), nil
	}
	return read(ctx, c, paths, opts)
}

func read(ctx context.Context, c *console, paths []string, opts datasets.Options) (*datasets.Table, error) {
	table, err := datasets.Read(ctx, opts, paths...)
	if err != nil {
		return nil, err
	}
	c.note(table.Notes()...)
	return table, nil
}
