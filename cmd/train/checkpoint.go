package main

import (
	"time"

	"github.com/descent/descent/train"
)

type checkpointFlags struct {
	Checkpoint      string        `file:"out" replaces:"resume" placeholder:"FILE" help:"Save the state of the fit at intervals, when interrupted and at the end."`
	CheckpointEvery time.Duration `placeholder:"TIME" help:"Interval between checkpoints, such as 5m (default: 30s)."`
	Resume          string        `file:"in" placeholder:"FILE" help:"Carry on from a checkpoint of the same data and flags. --epochs and --max-iter count what it has done."`
}

func (f *checkpointFlags) addTo(opts *train.Options) {
	opts.Checkpoint, opts.CheckpointEvery, opts.Resume = f.Checkpoint, f.CheckpointEvery, f.Resume
}
