// Benchmarks times descent beside its fastest peers, and prints a Markdown table.
//
//	go run ./benchmarks -python PEERS/bin/python -autodiff AUTODIFF/bin/python
//
// Without the peers it times descent alone. docs/benchmarks.md says how to install them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/descent/descent/benchmarks/internal/process"
	"github.com/descent/descent/benchmarks/internal/synthetic"
)

// A bench holds what all the races share.
type bench struct {
	dir, train, python string
	runs               int
	seed               uint64
	scale              float64
	peak               float64 // operations a second
	linear, autodiff   *peer
	vowpal, rscript    string
	tables             string
	pipelines          []row
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.dir, "dir", filepath.Join(os.TempDir(), "descent-benchmarks"), "where to keep the data, about 2 GB")
	flag.StringVar(&b.python, "python", "", "a Python with scikit-learn, glum, Polars, pandas, statsmodels, interpret and CatBoost")
	autodiff := flag.String("autodiff", "", "a Python with PyTorch and JAX")
	flag.StringVar(&b.vowpal, "vw", "", "a Python with Vowpal Wabbit and NumPy")
	flag.StringVar(&b.rscript, "rscript", "", "an Rscript with fixest, mgcv and glmnet")
	flag.StringVar(&b.tables, "tables", "", "a folder of CSV files for the models additive, mlp and best, each with its target last")
	only := flag.String("only", "", "a regular expression for the races to run")
	flag.IntVar(&b.runs, "runs", 5, "runs of each side, whose median counts")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the data")
	flag.Float64Var(&b.scale, "scale", 1, "factor on the number of rows")
	flag.Parse()
	if err := b.run(*autodiff, *only); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(autodiff, only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	b.peak = peakRate() // before the peers start, which keeps a core busy
	if err := b.prepare(autodiff); err != nil {
		return err
	}
	defer b.linear.stop()
	defer b.autodiff.stop()

	fmt.Printf("%d cores, %.0f GFLOP/s in float64.\n\n", runtime.GOMAXPROCS(0), b.peak/1e9)
	printHeader()
	for _, r := range b.races() {
		if wanted.MatchString(r.name) {
			if err := r.run(); err != nil {
				return err
			}
		}
	}
	b.printPipelines()
	return nil
}

func (b *bench) prepare(autodiff string) (err error) {
	b.dir = filepath.Join(b.dir, fmt.Sprintf("seed-%d-scale-%g", b.seed, b.scale))
	if err := os.MkdirAll(b.dir, 0o777); err != nil {
		return err
	}
	if b.train, err = process.BuildTrain(b.dir); err != nil {
		return err
	}
	if b.linear, err = startPeer(b.python, linearScript); err != nil {
		return err
	}
	b.autodiff, err = startPeer(autodiff, autodiffScript)
	return err
}

type race struct {
	name string
	run  func() error
}

func (b *bench) races() []race {
	var races []race
	all := workloads(b.scale)
	for _, w := range all {
		races = append(races, race{w.name, func() error { return b.fit(w) }})
	}
	tall := all[0]
	mixed := workload{file: "mixed.csv", generate: synthetic.Claims(int(3_000_000*b.scale), synthetic.Poisson)}
	return append(races,
		race{"glmnet, wide", b.widePaths},
		race{"glmnet, tall", b.tallPaths},
		race{"clustered errors", b.clustered},
		race{"smooths", func() error { return b.smooths("smooths", synthetic.Gaussian) }},
		race{"logistic smooths", func() error { return b.smooths("logistic smooths", synthetic.Bernoulli) }},
		race{"additive", func() error { return b.onTables("additive", "additive", 5) }},
		race{"mlp", func() error { return b.onTables("mlp", "boosted", 3) }},
		race{"best", func() error { return b.onTables("best", "boosted", 1) }},
		race{"text", func() error { return b.text("text", "--l2", fmt.Sprint(1/(100_000*b.scale))) }},
		race{"tuned text", func() error { return b.text("tuned text") }},
		race{"gradient", func() error { return b.logisticGradient(tall) }},
		race{"network", b.network},
		race{"read numbers", func() error { return b.read("reading the tall file", 1.5, tall) }},
		race{"read mixed", func() error { return b.read("reading quotes and categories", 1, mixed) }},
		race{"predict", func() error { return b.predict(tall) }},
		race{"out of core", func() error { return b.outOfCore(tall) }},
		race{"ranks", func() error { return b.ranks(tall) }},
		race{"small file", b.smallFile},
	)
}
