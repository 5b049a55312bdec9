package export_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/export"
	"github.com/descent/descent/train"
)

func Example() {
	fit, err := train.Fit(context.Background(), datasets.Penguins(), train.Options{Target: "species"})
	if err != nil {
		log.Fatal(err)
	}
	source, err := export.Go(fit.Model, "penguins")
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(string(source)) {
		if strings.HasPrefix(line, "package ") || strings.HasPrefix(line, "func P") {
			fmt.Println(strings.TrimSuffix(strings.TrimSpace(line), " {"))
		}
	}
	// Output:
	// package penguins
	// func Predict(in Input) string
	// func Probabilities(in Input) [len(Classes)]float64
}
