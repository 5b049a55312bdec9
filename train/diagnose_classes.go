package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
)

const (
	mostCurves      = 8
	calibrationBins = 1000
)

// A ROC curve tells one class from the rest.
type ROC struct {
	Class string
	AUC   Number
	// Rates holds the false and the true positive rate, as the threshold falls.
	Rates [][2]float64
}

// plotClasses takes one pass to place the bins of each class's margins, and one to fill them.
func (d *Diagnosis) plotClasses(r *Result, l labelled) error {
	l.rows.ClassTarget = make([]float64, len(l.classes))
	position := make(map[string]int, len(r.Classes))
	for k, name := range r.Classes {
		position[name] = k + 1
	}
	for i, name := range l.classes {
		l.rows.ClassTarget[i] = float64(position[name] - 1) // −1 if the model lacks it
	}
	s, err := newScored(r.Model, l.rows)
	if err != nil {
		return err
	}
	drawn := drawnClasses(r.Prior)
	ranks, err := s.rankings(drawn)
	if err != nil {
		return err
	}
	const bins = 2 * rankingBins
	probabilistic := r.Model.Loss.Traits().Probabilistic
	means, err := s.mean(len(drawn)*bins+calibrationBins*spotSums, func(t *design.Tile, z model.Scores, sums []float64) {
		s.eachMargin(t, z, drawn, func(curve int, margin float64, actual int, weight float64) {
			sums[curve*bins+2*ranks[curve].bin(margin)+actual] += weight
			if probabilistic {
				p := 1 / (1 + math.Exp(-margin))
				addToSpot(sums[len(drawn)*bins:], span{0, 1}.cell(p, calibrationBins), p, float64(actual), weight)
			}
		})
	})
	if err != nil {
		return err
	}
	for curve, class := range drawn {
		counts := means[curve*bins:][:bins]
		if auc := ranks[curve].auc(counts); auc.Known() {
			d.ROC = append(d.ROC, ROC{r.Classes[class], auc, rates(counts)})
		}
	}
	d.Calibration = joinSpots(spots(means[len(drawn)*bins:], s.x.Weight))
	return nil
}

// drawnClasses returns the positive one of two classes, or else the commonest in their order.
func drawnClasses(shares []float64) []int {
	if len(shares) == 2 {
		return []int{1}
	}
	classes := make([]int, len(shares))
	for k := range classes {
		classes[k] = k
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	return slices.Sorted(slices.Values(classes[:min(len(classes), mostCurves)]))
}

// eachMargin visits how strongly each row that counts speaks for each drawn class: as the
// log odds, if the model gives probabilities. actual is 1 if the row is of that class.
func (s scored) eachMargin(t *design.Tile, z model.Scores, drawn []int, visit func(curve int, margin float64, actual int, weight float64)) {
	const surest = 700 // beyond which a probability is 0 or 1
	coupled := s.Loss.Traits().Coupled
	if coupled {
		s.Loss.Predict(z)
	}
	for curve, class := range drawn {
		for i, margin := range z.Row(min(class, z.Rows-1)) {
			if coupled {
				margin = min(max(math.Log(margin/(1-margin)), -surest), 40)
			}
			if t.Weight[i] == 0 || !Number(margin).Known() {
				continue
			}
			actual := 0
			if int(t.Target[i]) == class {
				actual = 1
			}
			visit(curve, margin, actual, t.Weight[i])
		}
	}
}

func (s scored) rankings(drawn []int) ([]*ranking, error) {
	moments, err := s.mean(2*len(drawn), func(t *design.Tile, z model.Scores, sums []float64) {
		s.eachMargin(t, z, drawn, func(curve int, margin float64, _ int, weight float64) {
			sums[2*curve] += weight * margin
			sums[2*curve+1] += weight * margin * margin
		})
	})
	var ranks []*ranking
	for m := range slices.Chunk(moments, 2) {
		ranks = append(ranks, binnedRanking(m[0], m[1]))
	}
	return ranks, err
}

// rates turns the weights of negative and positive rows, by rising score, into a ROC curve.
// It keeps a point whenever the curve has moved by a step that can be seen.
func rates(bins []float64) [][2]float64 {
	const step = 0.002
	var totals, at [2]float64
	for i, weight := range bins {
		totals[i%2] += weight
	}
	curve := [][2]float64{{}}
	for i := len(bins) - 2; i >= 0; i -= 2 {
		next := [2]float64{at[0] + bins[i]/totals[0], at[1] + bins[i+1]/totals[1]}
		if last := curve[len(curve)-1]; at != last && next[0]+next[1] > last[0]+last[1]+step {
			curve = append(curve, at)
		}
		at = next
	}
	return append(curve, [2]float64{1, 1})
}

// joinSpots joins neighbouring spots of probability, up to a tenth of the weight or of the scale.
func joinSpots(fine []Spot) (groups []Spot) {
	total := 0.0
	for _, s := range fine {
		total += s.Weight
	}
	tenth := func(s Spot) int { return span{0, 1}.cell(s.X, 10) }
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
