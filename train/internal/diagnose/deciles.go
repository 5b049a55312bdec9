package diagnose

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/train/internal/score"
)

// deciles cuts the rows into tenths by their prediction, and returns each one's mean prediction
// and mean target. A sample places the cuts, and all the rows are then counted.
func deciles(s score.Rows) ([]diagnosis.Spot, error) {
	const parts, sampled = 10, 10_000
	taken, err := s.X.Gather(sampled, 1, func(t *design.Tile, columns [][]float64) {
		z := s.Scores(t)
		s.Predict(z)
		columns[0] = z.Row(0)
	})
	if err != nil {
		return nil, err
	}
	predicted, cuts := distribution.New(taken.Columns[0], taken.Weight), make([]float64, parts-1)
	for k := range cuts {
		cuts[k] = predicted.Quantile(float64(k+1) / parts)
	}
	means, err := meanOfOutcomes(s, parts*spotSums, func(_ int, o outcome, weight float64, sums []float64) {
		part, _ := slices.BinarySearch(cuts, o[0])
		addToSpot(sums, part, o[0], o[1], weight)
	})
	return spots(means, s.X.Weight), err
}
