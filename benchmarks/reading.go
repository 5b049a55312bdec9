package main

import (
	"context"

	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"github.com/descent/descent/benchmarks/internal/synthetic"
	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
)

// read races the loading of a file against Polars.
func (b *bench) read(name string, goal float64, w workload) error {
	path, err := b.file(w)
	if err != nil {
		return err
	}
	var table *datasets.Table
	load := timed(func() (_ float64, err error) {
		table, err = datasets.Read(context.Background(), datasets.Options{}, path)
		return 0, err
	})
	r, err := b.race(name, goal, func() (answer, error) {
		table = nil
		debug.FreeOSMemory() // a real run pays for fresh pages
		return load()
	}, b.linear.contender(request{Do: "read", File: path}))
	if err != nil {
		return err
	}
	r.ours.Value = digest(table)
	r.check = r.agreement("sums")
	r.print()
	return nil
}

// predict races the whole predict command against merely loading the same file.
func (b *bench) predict(w workload) error {
	path, err := b.file(w)
	if err != nil {
		return err
	}
	saved := path + ".model.json"
	fit := append(w.flags(), path, "--out", saved, "--json")
	if _, err := command(b.train, fit...)(); err != nil {
		return err
	}
	r, err := b.race("predict, whole process", 0.5, command(b.train, "predict", saved, path), func() (answer, error) {
		s, _, err := summaryOf(exec.Command(b.train, fit...))
		if err != nil {
			return answer{}, err
		}
		return answer{Name: "descent loading the file", Seconds: s.Seconds.Load}, nil
	})
	r.check = fmt.Sprintf("peak memory %.0f MB", r.ours.Value/1e6)
	r.print()
	return err
}

// digest returns the sum of all numbers, plus the number of levels in all text columns.
func digest(table *datasets.Table) (sum float64) {
	for j, c := range table.Columns() {
		if sum += float64(len(c.Levels)); c.Kind == datasets.Number {
			cells, _ := table.Numbers(j) // a fault shows as a wrong sum
			sum += kernel.Sum(cells)
		}
	}
	return sum
}

// smallFit is what a Python user would run on a small file.
const smallFit = `
import sys, pandas
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = pandas.read_csv(sys.argv[1])
x, y = table.iloc[:, :-1], table.iloc[:, -1]
print(make_pipeline(StandardScaler(), LogisticRegression()).fit(x, y).score(x, y))
`

// smallFile races whole processes, start-up included, on a table the size of Fisher's irises.
func (b *bench) smallFile() error {
	path := filepath.Join(b.dir, "small.csv")
	if err := synthetic.File(path, b.seed, synthetic.Dense{Rows: 150, Columns: 4, Outputs: 3, Respond: synthetic.Categorical}.Write); err != nil {
		return err
	}
	var theirs contender
	if b.python != "" {
		theirs = func() (answer, error) {
			a, err := command(b.python, "-c", smallFit, path)()
			a.Name = "pandas and scikit-learn"
			return a, err
		}
	}
	r, err := b.race("150 rows, whole process", 30, command(b.train, path, "--model", "logistic"), theirs)
	r.print()
	return err
}
