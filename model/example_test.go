package model_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
)

func ExampleModel_Predict() {
	m, err := model.Load("testdata/v1/logistic.json")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	file := strings.NewReader("plan,joined,calls\nbasic,2023-05-01,9\nplus,2021-02-14,\n")
	table, err := datasets.ReadFrom(ctx, file, "customers.csv", m.ReadOptions())
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := m.Predict(ctx, table)
	if err != nil {
		log.Fatal(err)
	}
	for row := range table.Rows() {
		fmt.Printf("%s %.2f\n", predictions.Label(row), predictions.Probabilities(row))
	}
	// Output:
	// yes [0.13 0.87]
	// no [0.79 0.21]
}

func ExampleModel_Predictor() {
	m, err := model.Load("testdata/v1/logistic.json")
	if err != nil {
		log.Fatal(err)
	}
	predictor, err := m.Predictor("plan", "joined", "calls")
	if err != nil {
		log.Fatal(err)
	}
	joined := time.Date(2023, time.May, 1, 0, 0, 0, 0, time.UTC)
	answer, err := predictor.Predict(model.Text("basic"), model.Date(joined), model.Number(9))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, with probability %.2f\n", answer.Label, answer.Probability)
	// Output: yes, with probability 0.87
}

func ExampleNewLoss() {
	huber, err := model.NewLoss("huber", 1)
	if err != nil {
		log.Fatal(err)
	}
	z := model.Scores{Data: []float64{0.5, 3}, Rows: 1, Cols: 2, Stride: 2}
	slope := model.Scores{Data: make([]float64, 2), Rows: 1, Cols: 2, Stride: 2}
	value := make([]float64, 2)
	huber.Evaluate(value, slope, z, []float64{0, 0})
	fmt.Println(value, slope.Row(0))
	// Output: [0.125 2.5] [0.5 1]
}
