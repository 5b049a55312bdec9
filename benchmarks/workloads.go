package main

import (
	"fmt"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// An objective is what both sides minimise. The peer gets it as JSON.
type objective struct {
	Loss     string  `json:"loss"`
	Quantile float64 `json:"quantile"`
	L1       float64 `json:"l1"`
	L2       float64 `json:"l2"`
	Tuned    bool    `json:"tuned"`  // l1 is chosen by 5-fold validation over 100 values
	Sparse   bool    `json:"sparse"` // LIBSVM, unscaled and without an intercept
	// Within is the relative distance from the optimum that both sides must reach.
	Within float64 `json:"within"`
}

// A workload is one fit, and the ratio to the fastest peer that it should reach.
type workload struct {
	name, file string
	generate   generator
	objective
	goal     float64
	pipeline bool // also time it from the file to a saved model
}

// workloads returns them all, with their rows multiplied by scale.
func workloads(scale float64) []workload {
	n := func(rows int) int { return int(scale * float64(rows)) }
	const tight, loose = 1e-8, 1e-5 // no peer gets a kinked loss to eight digits in good time
	tall, wide := dense{n(1_000_000), 50, 1, 1, bernoulli}, dense{n(2000), 10_000, 1, 0.01, gaussian}
	return []workload{
		{"tall logistic", "tall.csv", tall.write, objective{Loss: "logistic", L2: 1e-6, Within: tight}, 5, true},
		{"softmax", "softmax.csv", dense{n(200_000), 54, 7, 1, categorical}.write, objective{Loss: "softmax", L2: 1e-5, Within: tight}, 8, true},
		{"wide logistic", "wide.csv", dense{n(20_000), 1000, 1, 1, bernoulli}.write, objective{Loss: "logistic", L2: 1e-4, Within: tight}, 3, true},
		{"ridge", "ridge.csv", dense{n(1_000_000), 50, 1, 1, gaussian}.write, objective{Loss: "squared", L2: 1e-4, Within: tight}, 2, true},
		{"wide lasso", "lasso.csv", wide.write, objective{Loss: "squared", L1: 0.05, Within: tight}, 3, true},
		{"categorical Poisson", "claims.csv", claims(n(600_000)), objective{Loss: "poisson", L2: 1e-5, Within: tight}, 4, true},
		{"sparse logistic", "sparse.libsvm", documents(n(200_000), 50_000, 70), objective{Loss: "logistic", L2: 1e-5, Sparse: true, Within: tight}, 2, true},
		{"lasso path, tall", "path-tall.csv", dense{n(50_000), 200, 1, 0.1, gaussian}.write, objective{Loss: "squared", Tuned: true}, 3, false},
		{"lasso path, wide", "path-wide.csv", dense{n(500), 2000, 1, 0.01, gaussian}.write, objective{Loss: "squared", Tuned: true}, 3, false},
		{"hinge SVM", "svm.csv", dense{n(100_000), 50, 1, 1, bernoulli}.write, objective{Loss: "hinge", L2: 1e-4, Within: loose}, 2, false},
		{"quantile", "quantile.csv", dense{n(100_000), 20, 1, 1, skewed}.write, objective{Loss: "quantile", Quantile: 0.9, Within: loose}, 2, false},
	}
}

func (o objective) options() (opts train.Options, err error) {
	opts = train.Options{L1: train.Fixed(o.L1), L2: train.Fixed(o.L2), NoIntercept: o.Sparse}
	if o.Tuned {
		opts.L1 = train.Tuned()
	}
	opts.Loss, err = model.NewLoss(o.Loss, o.Quantile)
	return opts, err
}

// flags returns the same as options, for the workloads that are run as a command.
func (o objective) flags() []string {
	flags := []string{"--loss", o.Loss, "--l1", fmt.Sprint(o.L1), "--l2", fmt.Sprint(o.L2)}
	if o.Sparse {
		flags = append(flags, "--no-intercept")
	}
	return flags
}
