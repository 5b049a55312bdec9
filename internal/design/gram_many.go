package design

import "github.com/descent/descent/internal/kernel"

// Grams adds up many Gram matrices of one subset at once, for one worker. Each pair of a row's
// entries then costs one long addition, which suits levels and LIBSVM values.
type Grams struct {
	Subset *Subset

	weights []float64
	places  []int32
	values  []float64
	zeros   []int32
}

// Add adds Xᵀ·diag(d)·X for each row of d. The lower triangles are interleaved: entry (a, b) of
// the k-th is sums[(a·inputs + b)·d.Rows + k].
func (g *Grams) Add(sums []float64, t *Tile, d kernel.Matrix) {
	size, dense, entries := int32(len(g.Subset.Inputs)), t.Dense(), t.Entries()
	g.weights = t.packScores(g.weights, d)
	for i, weight := range t.Weight {
		if weight == 0 {
			continue
		}
		g.places, g.values = g.places[:0], g.values[:0]
		for place, j := range g.Subset.Inputs[:g.Subset.dense] {
			g.places, g.values = append(g.places, int32(place)), append(g.values, dense.Data[j*dense.Stride+i])
		}
		for e := entries.Start[i]; e < entries.Start[i+1]; e++ {
			if place := g.Subset.place[entries.Index[e]]; place >= 0 {
				g.places, g.values = append(g.places, place), append(g.values, entries.Value[e])
			}
		}
		for len(g.zeros) < len(g.places) {
			g.zeros = append(g.zeros, 0)
		}
		for e, place := range g.places {
			line := sums[int(place*size)*d.Rows:]
			kernel.AddRows(line, g.weights[i*d.Rows:], d.Rows, g.places[:e+1], g.zeros, g.values, g.values[e])
		}
	}
}
