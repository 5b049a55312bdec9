package datasets

import (
	"math"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/storage"
)

// endsInSums reports whether the last row is a totals row that no label gives away: in most
// of the columns that it fills, it holds the sum of the rows above.
func (t *Table) endsInSums(ranks *collective.Group) (bool, error) {
	const fewest = 8
	if t.sparse != nil {
		return false, nil
	}
	last := t.lastNumbers()
	if err := ranks.Sum(last); err != nil {
		return false, err
	}
	n := len(last)
	above := make([]float64, 2*n) // each column's sum, and then each one's number of terms
	for i, total := range last {
		if !math.IsNaN(total) {
			above[i], above[n+i] = t.sumAbove(&t.columns[i], total)
		}
	}
	err := ranks.Sum(above)
	filled, sums := 0, 0
	for i, total := range last {
		if math.IsNaN(total) {
			continue
		}
		filled++
		if above[n+i] >= fewest && math.Abs(above[i]-total) <= total*sumTolerance {
			sums++
		}
	}
	return sums > 0 && 2*sums > filled, err
}

const sumTolerance = 1e-9

// lastNumbers returns the file's last row, with NaN for what is no number. A share that
// lacks the row gives zeros.
func (t *Table) lastNumbers() []float64 {
	row := make([]float64, len(t.columns))
	if share := t.Share(); t.Rows() == 0 || share.Before+t.Rows() < share.Total {
		return row
	}
	block, err := storage.Of(t).Block(storage.Of(t).Blocks()-1, nil)
	for i := range row {
		row[i] = math.NaN()
		if err == nil && t.columns[i].Kind == Number {
			row[i] = block.Numbers(&t.columns[i])[block.Rows-1]
		}
	}
	return row
}

// sumAbove adds up the cells above the file's last one. It returns NaN as soon as one is
// negative or they exceed total, which for most columns takes a few cells.
func (t *Table) sumAbove(c *Column, total float64) (sum, terms float64) {
	share := t.Share()
	rows := share.Before
	err := t.eachNumber(c, func(v float64) bool {
		rows++
		if rows < share.Total && v > 0 {
			sum, terms = sum+v, terms+1
		}
		if v < 0 || sum > total*(1+sumTolerance) {
			sum = math.NaN()
		}
		return !math.IsNaN(sum)
	})
	if err != nil { // whoever uses the column meets it again
		return math.NaN(), 0
	}
	return sum, terms
}
