// Package blend mixes the scores of several models, in the shares that validate best.
package blend

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// parts is how finely the whole is shared. Validation rows can seldom tell finer shares apart.
const parts = 10

// Grid lists every way for so many models to share the whole. The earlier a model, the sooner come
// the ways that favour it.
func Grid(models int) (grid [][]float64) {
	var deal func(shares []float64, left int)
	deal = func(shares []float64, left int) {
		if len(shares) == models-1 {
			grid = append(grid, append(slices.Clip(shares), float64(left)/parts))
			return
		}
		for taken := left; taken >= 0; taken-- {
			deal(append(slices.Clip(shares), float64(taken)/parts), left-taken)
		}
	}
	deal(nil, parts)
	return grid
}

// Losses returns the total weighted loss of each of a grid's blends. The models have the same classes,
// among which the rows' targets count; a row whose target is none of them is passed over.
func Losses(models []*model.Model, grid [][]float64, rows design.Rows) ([]float64, error) {
	const tileRows, lossCost = 64, 50 // no model's tiles are smaller
	x, err := design.New(rows, design.Encoding{}, design.Shape{TileRows: tileRows})
	if err != nil {
		return nil, err
	}
	outputs := feedforward.Outputs(len(models[0].Classes))
	sums, cost := make([]feedforward.Sum, len(models)), float64(lossCost*outputs*len(grid))
	for k, m := range models {
		if sums[k], err = m.Bind(rows); err != nil {
			return nil, err
		}
		cost += sums[k].Cost()
	}
	totals := make([]float64, len(grid))
	return totals, x.Sum(totals, cost, func(t *design.Tile, totals []float64) {
		var scores []kernel.Matrix
		for _, sum := range sums {
			scores = append(scores, sum.Forward(sum[0].X.Beside(t)))
		}
		target, weight := knownTargets(t, models[0].Classes != nil)
		z, slope, value := t.ScratchScores(outputs), t.ScratchScores(outputs), t.Scratch()
		for g, shares := range grid {
			mix(z, scores, shares)
			t.AddOffset(z)
			models[0].Loss.Evaluate(value, slope, z, target)
			design.ClearWeightless(value, weight)
			totals[g] += kernel.Dot(value, weight)
		}
	})
}

func knownTargets(t *design.Tile, classifies bool) (target, weight []float64) {
	target, weight = t.Scratch(), t.Scratch()
	for i, y := range t.Target {
		if target[i], weight[i] = y, t.Weight[i]; classifies && y < 0 {
			target[i], weight[i] = 0, 0
		}
	}
	return target, weight
}

func mix(z kernel.Matrix, scores []kernel.Matrix, shares []float64) {
	for k := range z.Rows {
		clear(z.Row(k))
		for m, share := range shares {
			if share > 0 {
				kernel.Axpy(z.Row(k), share, scores[m].Row(k))
			}
		}
	}
}

// Least returns the place of the least loss, or 0 if the first is within that share of it. One that is NaN is never chosen.
func Least(losses []float64, within float64) (best int) {
	for g, loss := range losses {
		if loss < losses[best] || !kernel.Finite(losses[best]) {
			best = g
		}
	}
	if losses[0] <= losses[best]+within*math.Abs(losses[best]) {
		return 0
	}
	return best
}

// Of returns the model whose scores are a blend of theirs. One that has no share may be nil.
func Of(models []*model.Model, shares []float64) *model.Model {
	var blended model.Model
	var members []model.Member
	for k, share := range slices.Backward(shares) {
		if share == 0 {
			continue
		}
		blended = *models[k]
		for _, member := range blended.Members() {
			member.Layers = slices.Clone(member.Layers)
			last := &member.Layers[len(member.Layers)-1]
			last.Bias, last.Weights = scaled(share, last.Bias), slices.Clone(last.Weights)
			for j, row := range last.Weights {
				last.Weights[j] = scaled(share, row)
			}
			members = append(members, member)
		}
	}
	blended.SetMembers(members...)
	return &blended
}

func scaled(factor float64, x []float64) []float64 {
	y := make([]float64, len(x))
	kernel.Scale(y, factor, x)
	return y
}
