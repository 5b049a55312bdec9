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

// fit races a whole call of train.Fit, with its scaling, proof and metrics, against the
// peer's solver alone on data that is standardised already.
func (b *bench) fit(w workload) error {
	path, table, err := b.table(w)
	if err != nil {
		return err
	}
	opts, err := w.options()
	if err != nil {
		return err
	}
	saved := path + ".model.json"
	result, err := train.Fit(context.Background(), table, opts)
	if err == nil {
		err = result.Model.Save(saved)
	}
	if err == nil && b.linear != nil {
		_, err = b.linear.ask(request{Do: "prepare", File: path, Model: saved, objective: w.objective})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}

	r, err := b.race(w.name, w.goal, timed(func() (float64, error) {
		_, err := train.Fit(context.Background(), table, opts)
		return 0, err
	}), b.linear.contender(request{Do: "fit"}))
	if err != nil {
		return err
	}
	read, bytes := reader(table)
	r.floor, r.limit, r.check = fastest(read), "one read", objectives(r.theirs, result)
	r.print()
	if !w.pipeline {
		return nil
	}
	return b.pipeline(w, path, bytes)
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
