package diagnose

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/score"
)

const (
	mostCurves      = 8
	calibrationBins = 1000
)

// PlotClasses draws a classifier with the given training shares. It takes a pass for each curve.
func PlotClasses(d *diagnosis.Diagnosis, s score.Rows, shares []float64) (err error) {
	m := s.Model
	loss, calibration := m.Loss, make([]float64, calibrationBins*spotSums)
	for _, class := range drawnClasses(shares) {
		margins := marginsOf(loss, class)
		ranking, means, err := s.Rank(margins, false, len(calibration), func(t *design.Tile, z family.Scores, sums []float64) {
			if !loss.Traits().Coupled {
				return
			}
			margin, actual := margins(t, z)
			for i := range margin {
				if p := 1 / (1 + math.Exp(-margin[i])); t.Weight[i] > 0 && !math.IsNaN(p) {
					addToSpot(sums, span{0, 1}.cell(p, calibrationBins), p, actual[i], t.Weight[i])
				}
			}
		})
		if err != nil {
			return err
		}
		kernel.Axpy(calibration, 1, means)
		if auc := ranking.AUC(); kernel.Finite(auc) {
			d.ROC = append(d.ROC, diagnosis.ROC{Class: m.Classes[class], AUC: auc, Rates: rates(ranking)})
			if len(shares) == 2 {
				d.PrecisionRecall = precisionRecall(ranking)
			}
		}
	}
	if d.Calibration = joinSpots(spots(calibration, s.X.Weight)); len(shares) == 2 && loss.Traits().Probabilistic {
		rows := s.X.Rows()
		rows.ClassTarget = slices.Clone(rows.ClassTarget)
		for class, target := range rows.ClassTarget {
			rows.ClassTarget[class] = max(target, 0) // a class that the model lacks is not the positive one
		}
		if s, err = s.Under(rows); err == nil {
			d.Deciles, err = deciles(s)
		}
	}
	return err
}

// drawnClasses returns the positive one of two classes, or else the commonest in their order.
func drawnClasses(shares []float64) []int {
	if len(shares) == 2 {
		return []int{1}
	}
	commonest := indices.Largest(indices.UpTo[int](len(shares)), mostCurves, func(k int) float64 { return shares[k] })
	return slices.Sorted(slices.Values(commonest))
}

// marginsOf tells one class from the rest: by its log odds, if the model gives probabilities.
func marginsOf(loss family.Loss, class int) score.Margins {
	return func(t *design.Tile, z family.Scores) (margin, actual []float64) {
		actual = t.Scratch()
		for i, y := range t.Target {
			if actual[i] = 0; int(y) == class {
				actual[i] = 1
			}
		}
		if !loss.Traits().Coupled {
			return z.Row(min(class, z.Rows-1)), actual
		}
		p := t.ScratchScores(z.Rows)
		for k := range z.Rows {
			copy(p.Row(k), z.Row(k))
		}
		loss.Predict(p)
		margin = p.Row(class)
		for i, probability := range margin {
			margin[i] = math.Log(probability / (1 - probability))
		}
		return margin, actual
	}
}

// rates turns a ranking into a ROC curve.
func rates(ranking score.Ranking) [][2]float64 {
	return append([][2]float64{{}}, trace(ranking, func(c score.Cut) [2]float64 {
		return [2]float64{c.Above.Negative / c.All.Negative, c.Above.Positive / c.All.Positive}
	})...)
}

func precisionRecall(ranking score.Ranking) [][2]float64 {
	return trace(ranking, func(c score.Cut) [2]float64 { return [2]float64{c.Above.Positive / c.All.Positive, c.Above.Rate()} })
}

// trace returns a point for each threshold as it falls, but for those too near their neighbours to be seen.
func trace(ranking score.Ranking, place func(score.Cut) [2]float64) (curve [][2]float64) {
	const step = 0.003
	var at [2]float64
	for cut := range ranking.Cuts {
		next, last := place(cut), len(curve)-1
		if last < 0 {
			curve = append(curve, next)
		} else if at != curve[last] && math.Abs(next[0]-curve[last][0])+math.Abs(next[1]-curve[last][1]) > step {
			curve = append(curve, at)
		}
		at = next
	}
	curve = append(curve, at)
	slices.Reverse(curve)
	return curve
}

// joinSpots joins neighbouring spots of probability, up to a tenth of the weight or of the scale.
func joinSpots(fine []diagnosis.Spot) (groups []diagnosis.Spot) {
	total := 0.0
	for _, s := range fine {
		total += s.Weight
	}
	tenth := func(s diagnosis.Spot) int { return span{0, 1}.cell(s.X, 10) }
	for _, s := range fine {
		last := len(groups) - 1
		if last < 0 || groups[last].Weight >= total/10 || tenth(groups[last]) != tenth(s) {
			groups = append(groups, s)
			continue
		}
		g := &groups[last]
		g.Weight += s.Weight
		g.X, g.Y = g.X+(s.X-g.X)*s.Weight/g.Weight, g.Y+(s.Y-g.Y)*s.Weight/g.Weight
	}
	return groups
}
