package main

import (
	"cmp"
	"strconv"

	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/train"
)

type traceFlags struct {
	Trace string `file:"out" placeholder:"FILE" help:"Write a CSV row for each iteration."`
}

// startTrace records the iterations of the fit, or of each candidate. The function that it returns writes the file.
func (f *traceFlags) startTrace(opts *train.Options) (finish func() error) {
	if f.Trace == "" {
		return func() error { return nil }
	}
	text := appendRecord(nil, "run", "iteration", "objective", "gradient_norm", "residual", "gap_bound", "step", "evaluations", "seconds")
	addObserver(opts, func(p train.Progress) error {
		if p.Stage != "" {
			return nil
		}
		text = strconv.AppendInt(append(appendCell(text, cmp.Or(p.Candidate, "fit")), ','), int64(p.Iteration), 10)
		text = append(appendNumbers(text, p.F, p.GradientNorm, p.Residual, p.Gap, p.Step, float64(p.Evaluations), p.Elapsed.Seconds()), '\n')
		return nil
	})
	return func() error { return safefile.Write(f.Trace, text) }
}
