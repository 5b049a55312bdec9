package main

import (
	_ "embed"
	"fmt"

	"github.com/descent/descent/benchmarks/internal/synthetic"
)

//go:embed peers/glmnet.R
var glmnetScript []byte

// widePaths races a tuned lasso with far more columns than rows, for each family.
func (b *bench) widePaths() error {
	return b.tunedLassos("wide", []lassoTable{
		{"squared", synthetic.Dense{Rows: 300, Columns: 6000, Respond: synthetic.Gaussian}},
		{"logistic", synthetic.Dense{Rows: 400, Columns: 5000, Respond: synthetic.Bernoulli}},
		{"poisson", synthetic.Dense{Rows: 200, Columns: 9000, Respond: synthetic.Poisson}},
		{"softmax", synthetic.Dense{Rows: 300, Columns: 3000, Respond: synthetic.Categorical, Outputs: 4}},
	})
}

func (b *bench) tallPaths() error {
	return b.tunedLassos("tall", []lassoTable{
		{"squared", synthetic.Dense{Rows: 50_000, Columns: 100, Respond: synthetic.Gaussian}},
		{"logistic", synthetic.Dense{Rows: 20_000, Columns: 50, Respond: synthetic.Bernoulli}},
		{"poisson", synthetic.Dense{Rows: 20_000, Columns: 50, Respond: synthetic.Poisson}},
		{"softmax", synthetic.Dense{Rows: 5000, Columns: 30, Respond: synthetic.Categorical, Outputs: 4}},
	})
}

type lassoTable struct {
	loss string
	synthetic.Dense
}

func (b *bench) tunedLassos(shape string, tables []lassoTable) error {
	const active = 12 // columns
	for _, t := range tables {
		t.Rows, t.Active = int(float64(t.Rows)*b.scale), active/float64(t.Columns)
		w := workload{name: "tuned " + shape + " lasso, " + t.loss, file: shape + "-" + t.loss + ".csv", generate: t.Write, goal: 2}
		w.Loss, w.Tuned = t.loss, true
		if err := b.againstGlmnet(w); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) againstGlmnet(w workload) error {
	f, err := b.firstFit(w)
	if err != nil {
		return err
	}
	glmnet, err := b.startR("glmnet.R", glmnetScript)
	if err != nil {
		return err
	}
	defer glmnet.stop()
	w.L1 = f.L1
	r, err := b.race(w.name, w.goal, f.again, glmnet.contender(request{File: f.path, objective: w.objective}))
	if err != nil {
		return err
	}
	if glmnet != nil {
		r.check = fmt.Sprintf("its validation loss at our penalty is %.3f of its lowest", r.theirs.Ours/r.theirs.Value)
	}
	r.print()
	return nil
}
