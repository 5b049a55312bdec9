// Mixture clusters the penguins by their bills and flippers, with a mixture of three
// Gaussians of the same shape. It never sees the species until it counts them in each cluster.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// starts holds each column's first guess at the three clusters' means.
var starts = []struct {
	column string
	means  []float64
}{
	{"bill_length_mm", []float64{40, 50, 50}},
	{"bill_depth_mm", []float64{18, 18, 15}},
	{"flipper_length_mm", []float64{190, 190, 220}},
}

// joint gives ln p(penguin, cluster), up to a constant, with a column for each cluster.
func joint(b *model.Builder) *G.Node {
	logits := b.Vector("logits", 0, 0, 0)
	perCluster := G.Must(G.Sub(logits, b.LogSumExp(logits)))
	var squares G.Nodes
	for _, s := range starts {
		mean, logSpread := b.Vector(s.column, s.means...), b.Scalar("log spread of "+s.column, 1)
		x := G.Must(G.OuterProd(b.Column(s.column), b.Constant([]float64{1, 1, 1})))
		away := G.Must(G.BroadcastSub(x, mean, nil, []byte{0}))
		z := G.Must(G.Div(away, G.Must(G.Exp(logSpread))))
		squares, perCluster = append(squares, G.Must(G.Square(z))), G.Must(G.Sub(perCluster, logSpread))
	}
	fit := G.Must(G.Mul(G.Must(G.ReduceAdd(squares)), G.NewConstant(-0.5)))
	return G.Must(G.BroadcastAdd(fit, perCluster, nil, []byte{0}))
}

func surprise(b *model.Builder) *G.Node { return G.Must(G.Neg(b.LogSumExp(joint(b)))) }

func main() {
	ctx, penguins := context.Background(), datasets.Penguins()
	fit, err := train.FitCustom(ctx, penguins, surprise, train.Options{Ignore: []string{"species"}})
	if err != nil {
		log.Fatal(err)
	}
	scores, err := fit.Apply(ctx, penguins, joint)
	if err != nil {
		log.Fatal(err)
	}

	last := len(penguins.Columns()) - 1
	species, err := penguins.Codes(last)
	if err != nil {
		log.Fatal(err)
	}
	var counts [3][3]int
	for row, score := range scores {
		counts[species[row]][slices.Index(score, slices.Max(score))]++
	}
	fmt.Println(fit.Status)
	for code, name := range penguins.Columns()[last].Levels {
		fmt.Printf("%-9s %3d\n", name, counts[code])
	}
}
