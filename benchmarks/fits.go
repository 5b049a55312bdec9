package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/descent/descent/benchmarks/internal/synthetic"
	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

// file returns the workload's data file, which it generates the first time.
func (b *bench) file(w workload) (string, error) {
	path := filepath.Join(b.dir, w.file)
	return path, synthetic.File(path, b.seed, w.generate)
}

func (b *bench) table(w workload) (path string, table *datasets.Table, err error) {
	if path, err = b.file(w); err == nil {
		table, err = datasets.Read(context.Background(), datasets.Options{}, path)
	}
	return path, table, err
}

// A fitted workload has been read and fitted once, untimed.
type fitted struct {
	*train.Result
	path  string
	table *datasets.Table
	again contender
}

func (b *bench) firstFit(w workload) (f fitted, err error) {
	if f.path, f.table, err = b.table(w); err != nil {
		return f, err
	}
	opts, err := w.options()
	if err != nil {
		return f, err
	}
	f.again = timed(func() (float64, error) {
		_, err := train.Fit(context.Background(), f.table, opts)
		return 0, err
	})
	f.Result, err = train.Fit(context.Background(), f.table, opts)
	return f, err
}

// fit races a whole call of train.Fit, with its scaling, proof and metrics, against the
// peer's solver alone on data that is standardised already.
func (b *bench) fit(w workload) error {
	f, err := b.firstFit(w)
	if err != nil {
		return err
	}
	saved := f.path + ".model.json"
	if err = f.Model.Save(saved); err == nil && b.linear != nil {
		_, err = b.linear.ask(request{Do: "prepare", File: f.path, Model: saved, objective: w.objective})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}

	r, err := b.race(w.name, w.goal, f.again, b.linear.contender(request{Do: "fit"}))
	if err != nil {
		return err
	}
	read, bytes := reader(f.table)
	r.floor, r.limit, r.check = fastest(read), "one read", objectives(r.theirs, f.Result)
	r.print()
	if !w.pipeline {
		return nil
	}
	return b.pipeline(w, f.path, bytes)
}

// objectives words how far above the better side each one ended, by the peer's arithmetic.
func objectives(a answer, result *train.Result) string {
	if a.Name == "" {
		return fmt.Sprintf("proven gap %.0e", result.GapBound)
	}
	best := min(a.Ours, a.Value)
	return fmt.Sprintf("F above the lower: ours %.0e, theirs %.0e", (a.Ours-best)/math.Abs(best), (a.Value-best)/math.Abs(best))
}

// pipeline races the whole command against the peer's reading, scaling, fitting and saving.
func (b *bench) pipeline(w workload, path string, bytes int) error {
	const goal = 2
	args := append(w.flags(), path, "--out", path+".model.json")
	r, err := b.race(w.name+", file to model", goal, command(b.train, args...), b.linear.contender(request{Do: "pipeline"}))
	if err != nil {
		return err
	}
	r.check = fmt.Sprintf("peak memory %.0f MB; allowed %.0f", r.ours.Value/1e6, 1.3*float64(bytes)/1e6+60)
	b.pipelines = append(b.pipelines, r)
	return nil
}

func (b *bench) printPipelines() {
	logs := 0.0
	for _, r := range b.pipelines {
		r.print()
		logs += math.Log(r.ratio())
	}
	if b.linear != nil && len(b.pipelines) > 1 {
		fmt.Printf("| file to model, geometric mean | | | | %.1f× | 3× | | |\n", math.Exp(logs/float64(len(b.pipelines))))
	}
}
