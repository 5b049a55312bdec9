package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// Up to exactRanking rows are sorted by score. More are counted in rankingBins, which
// takes one pass and fixed memory, and moves the AUC by about 1e-7.
const (
	exactRanking = 50_000
	rankingBins  = 1 << 14
)

// A ranking orders the rows of two classes by score, to find the area under the ROC
// curve. A nil ranking does nothing.
type ranking struct {
	rows []ranked // or nil, to count in bins
	// The bins are of equal width in s/(|s|+spread), where s is the score less centre.
	centre, spread float64
}

// ranked is the weight of each class at one score.
type ranked struct {
	Score  float64
	Weight [2]float64
}

func newRanking(x *design.Matrix, m *model.Model) (*ranking, error) {
	if rows := x.Rows(); rows.Total() <= exactRanking {
		return &ranking{rows: make([]ranked, rows.Table.Rows())}, nil
	}
	sample, err := x.Sample(x.Count / 10_000)
	if err != nil {
		return nil, err
	}
	var means [2]float64
	err = graph.Scores(sample, architectureOf(m).Scores, m.Parameters(), means[:], func(t *design.Tile, z model.Scores, sums []float64) {
		_, sum, squares, _, _ := kernel.Moments(z.Row(0), t.Weight, 0)
		sums[0] += sum
		sums[1] += squares
	})
	return binnedRanking(means[0], means[1]), err
}

// binnedRanking places the bins to suit scores with the given mean and mean square.
func binnedRanking(mean, square float64) *ranking {
	r := &ranking{centre: mean, spread: math.Sqrt(square - mean*mean)}
	if !(r.spread > 0) || math.IsInf(r.spread, 0) {
		r.centre, r.spread = 0, 1
	}
	return r
}

func (r *ranking) bin(score float64) int {
	s := score - r.centre
	return min(max(int((1+s/(math.Abs(s)+r.spread))*(rankingBins/2)), 0), rankingBins-1)
}

func (r *ranking) size() int {
	if r == nil || r.rows != nil {
		return 0
	}
	return 2 * rankingBins
}

func (r *ranking) add(t *design.Tile, z model.Scores, bins []float64) {
	switch {
	case r == nil:
	case r.rows != nil:
		for i, score := range z.Row(0) {
			row := &r.rows[t.First+i]
			row.Score, row.Weight[int(t.Target[i])] = score, t.Weight[i]
		}
	default:
		for i, score := range z.Row(0) {
			bins[2*r.bin(score)+int(t.Target[i])] += t.Weight[i]
		}
	}
}

// pool adds the rows of the other machines.
func (r *ranking) pool(ranks *collective.Group) error {
	if r == nil || r.rows == nil {
		return nil
	}
	all, err := collective.Gather(ranks, r.rows)
	r.rows = slices.Concat(all...)
	return err
}

// auc returns the chance that a positive row outscores a negative one, ties counting half.
func (r *ranking) auc(bins []float64) Number {
	var negatives, positives, area float64
	for _, tie := range r.ties(bins) {
		area += tie.Weight[1] * (negatives + tie.Weight[0]/2)
		negatives, positives = negatives+tie.Weight[0], positives+tie.Weight[1]
	}
	return Number(area / (negatives * positives))
}

// ties returns the weights at each score, from the lowest up.
func (r *ranking) ties(bins []float64) []ranked {
	if r == nil {
		return nil
	}
	var ties []ranked
	for bin := range len(bins) / 2 {
		ties = append(ties, ranked{float64(bin), [2]float64(bins[2*bin:])})
	}
	rows := slices.DeleteFunc(r.rows, func(row ranked) bool { return row.Weight == [2]float64{} })
	slices.SortFunc(rows, func(a, b ranked) int { return cmp.Compare(a.Score, b.Score) })
	for _, row := range rows {
		if last := len(ties) - 1; last >= 0 && ties[last].Score == row.Score {
			ties[last].Weight[0] += row.Weight[0]
			ties[last].Weight[1] += row.Weight[1]
		} else {
			ties = append(ties, row)
		}
	}
	return ties
}
