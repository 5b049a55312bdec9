// Curve fits the Michaelis-Menten law, rate = top·dose / (half + dose), by least squares.
package main

import (
	"context"
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

func rate(b *model.Builder) *G.Node {
	dose, top, half := b.Column("dose"), b.Scalar("top", 100), b.Scalar("half", 1)
	return G.Must(G.HadamardDiv(G.Must(G.Mul(top, dose)), G.Must(G.Add(half, dose))))
}

func main() {
	// An enzyme treated with puromycin (Treloar 1974, in Bates and Watts 1988).
	table, err := datasets.FromColumns(
		datasets.Numbers("dose", []float64{0.02, 0.02, 0.06, 0.06, 0.11, 0.11, 0.22, 0.22, 0.56, 0.56, 1.1, 1.1}),
		datasets.Numbers("rate", []float64{76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200}),
	)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := train.FitCustom(context.Background(), table, rate, train.Options{Target: "rate", Loss: model.Squared{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: top %.1f, half %.5f\n", fit.Status, fit.Parameters["top"][0], fit.Parameters["half"][0])
}
