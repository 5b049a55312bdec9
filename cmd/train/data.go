package main

import (
	"context"
	"os"
	"reflect"

	"github.com/descent/descent/datasets"
	_ "github.com/descent/descent/datasets/parquet" // registers its format
	_ "github.com/descent/descent/datasets/xlsx"    // registers its format
)

// introduceSample opens the output of a run that named no file.
func (c *console) introduceSample(paths []string) {
	if paths == nil {
		c.print("No file was named, so this is the built-in sample: the Palmer penguins.", "")
	}
}

// load reads the table to train on, which is the sample if there are no paths.
func (f *problemFlags) load(ctx context.Context, c *console, paths []string, memory int64) (*datasets.Table, error) {
	opts := f.over(datasets.Options{Categorical: f.Categorical})
	if paths != nil {
		opts.Memory = memory
		return read(ctx, c, paths, opts)
	}
	if !reflect.ValueOf(opts).IsZero() {
		return nil, usage("--categorical and the flags that describe a file need a file; name one, or - for standard input")
	}
	if info, err := os.Stdin.Stat(); err == nil && (info.Size() > 0 || info.Mode()&os.ModeNamedPipe != 0) {
		c.note("Standard input is not read unless you name it, as in: train -")
	}
	return datasets.Penguins(), nil
}

func read(ctx context.Context, c *console, paths []string, opts datasets.Options) (*datasets.Table, error) {
	stop := c.watchReading("reading", &opts)
	table, err := datasets.ReadShare(ctx, c.reducer(), opts, paths...)
	stop()
	if err != nil {
		return nil, err
	}
	c.note(table.Notes()...)
	if size := table.Spilled(); size > 0 {
		c.note(table.Name() + " does not fit in memory, so " + byteSize(size).String() + " of it is kept in a temporary file; --memory sets the limit.")
	}
	return table, nil
}
