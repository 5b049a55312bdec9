package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// watchReading shows how far the reading has come.
func (c *console) watchReading(verb string, opts *datasets.Options) (stop func()) {
	var done, total atomic.Int64
	opts.Progress = func(d, t int64) {
		done.Store(d)
		total.Store(t)
	}
	began := time.Now()
	return c.showStatus(func() string { return readingLine(verb, done.Load(), total.Load(), time.Since(began)) })
}

func readingLine(verb string, done, total int64, elapsed time.Duration) string {
	const cells, megabyte = 20, 1_000_000
	if total <= 0 {
		return fmt.Sprintf("%s  %s MB", verb, words.Integer(int(done/megabyte)))
	}
	part := min(1, float64(done)/float64(total))
	bar := strings.Repeat("█", int(part*cells)) + strings.Repeat("░", cells-int(part*cells))
	return fmt.Sprintf("%s  %s %3.0f%% of %s MB%s", verb, bar, 100*part, words.Integer(int(total/megabyte)), timeLeft("about", elapsed.Seconds()*(1-part)/part))
}

// watchFitting shows how the optimizer is doing.
func (c *console) watchFitting(opts *train.Options) (stop func()) {
	progress := &fitProgress{tol: cmp.Or(opts.Tol, 1e-6)}
	if c.watched() {
		addObserver(opts, progress.observe)
	}
	return c.showStatus(progress.line)
}

// addObserver has an observer see each iteration after those that are there already.
func addObserver(opts *train.Options, observer func(train.Progress) error) {
	earlier := opts.Observer
	opts.Observer = observer
	if earlier != nil {
		opts.Observer = func(p train.Progress) error { return cmp.Or(earlier(p), observer(p)) }
	}
}

// A fitProgress samples a fit once for each refresh, so that other iterations cost one atomic load.
type fitProgress struct {
	tol float64

	sampled atomic.Bool
	mutex   sync.Mutex
	samples []train.Progress // of the current run
}

func (g *fitProgress) observe(p train.Progress) error {
	if g.sampled.Load() && p.Iteration > 0 {
		return nil
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if n := len(g.samples); n > 0 && (p.Stage != g.samples[n-1].Stage || p.Iteration <= g.samples[n-1].Iteration) {
		g.samples = g.samples[:0]
	}
	g.samples = append(g.samples, p)
	g.sampled.Store(true)
	return nil
}

func (g *fitProgress) line() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.sampled.Store(false)
	if len(g.samples) == 0 {
		return "fitting"
	}
	now := g.samples[len(g.samples)-1]
	line := fmt.Sprintf("%s  #%s", cmp.Or(now.Stage, now.Candidate, "fitting"), words.Integer(now.Iteration))
	if train.Number(now.F).Known() {
		line += "  F " + words.Significant(now.F, 6)
	}
	if train.Number(now.Gap).Known() {
		line += "  gap " + words.Bound(now.Gap)
	} else if train.Number(now.GradientNorm).Known() {
		line += fmt.Sprintf("  |∇| %.0e", now.GradientNorm)
	}
	var losses []float64
	for _, p := range g.samples {
		if train.Number(p.F).Known() {
			losses = append(losses, p.F)
		}
	}
	if len(losses) > 1 {
		line += "  " + terminal.Sparkline(losses, 12)
	}
	return line + g.timeLeft()
}

// timeLeft extends the latter half of the run until the residual meets the tolerance, or
// else to the limit of iterations.
func (g *fitProgress) timeLeft() string {
	then, now := g.samples[(len(g.samples)-1)/2], g.samples[len(g.samples)-1]
	spent := (now.Elapsed - then.Elapsed).Seconds()
	toLimit := spent * float64(now.Limit-now.Iteration) / float64(now.Iteration-then.Iteration)
	toTolerance := spent * math.Log(now.Residual/g.tol) / math.Log(then.Residual/now.Residual)
	if now.Residual < then.Residual && toTolerance < toLimit {
		return timeLeft("about", toTolerance)
	}
	return timeLeft("at most", toLimit)
}
