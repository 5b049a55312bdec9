package train

import (
	"fmt"
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/convex"
)

// labelled is a table's rows with their targets, weights and offsets. The rows' mask
// leaves out those with no target or no weight.
type labelled struct {
	rows    design.Rows
	target  *datasets.Column
	classes []string // nil for a numeric target
	skipped int      // rows with no target, on all machines
}

func label(rows design.Rows, target *datasets.Column, traits model.Traits, weights, offset string) (l labelled, err error) {
	l = labelled{rows: rows, target: target}
	if traits.Classifies {
		err = l.readClasses()
	} else {
		err = l.readNumbers(traits.Family == "poisson")
	}
	if err == nil {
		skipped := []float64{float64(l.skipped)}
		err = rows.Sum(skipped)
		l.skipped = int(skipped[0])
	}
	switch {
	case err != nil:
		return l, err
	case l.skipped == rows.Total():
		return l, fmt.Errorf("%s: no row has a value in the target column %q", rows.Table.Name(), target.Name)
	case weights != "":
		if err := l.readWeights(weights); err != nil {
			return l, err
		}
	}
	if l.rows, err = l.rows.WithOffset(offset); err != nil || offset == "" || traits.Family != "poisson" {
		return l, err
	}
	return l, l.checkLogExposures()
}

func (l *labelled) checkLogExposures() error {
	return l.rows.EachNumber(l.rows.Offset, func(row int, offset float64) error {
		if offset > convex.LargestLogCount && l.rows.Mask.Has(row) {
			return fmt.Errorf("%s: column %q: the offset %g is too large to be the log of an exposure; take its log", l.rows.Table.Locate(row), l.rows.Offset.Name, offset)
		}
		return nil
	})
}

func (l *labelled) readNumbers(counts bool) error {
	table := l.rows.Table
	if l.target.Kind == datasets.Text {
		return fmt.Errorf("%s: the target %q holds text, and this model predicts a number; use --model logistic, or --target", table.Name(), l.target.Name)
	}
	l.rows.Target = l.target
	if l.target.Gaps == 0 && !counts {
		return nil
	}
	return l.rows.EachNumber(l.target, func(row int, y float64) error {
		if counts && y < 0 {
			return fmt.Errorf("%s: column %q: %g is negative, so it is not a count; use --model linear", table.Locate(row), l.target.Name, y)
		}
		if math.IsNaN(y) {
			l.skip(row)
		}
		return nil
	})
}

func (l *labelled) skip(row int) {
	l.rows.Exclude(row)
	l.skipped++
}

// readWeights keeps whole weights, which stand for repeated rows, and rescales others to mean 1.
func (l *labelled) readWeights(name string) (err error) {
	table := l.rows.Table
	if l.rows.Weight, err = design.Column(table, name, datasets.Number); err != nil {
		return err
	}
	const total, count, fractions = 0, 1, 2
	var sums [3]float64
	err = l.rows.EachNumber(l.rows.Weight, func(row int, w float64) error {
		switch {
		case !l.rows.Mask.Has(row):
			return nil
		case math.IsNaN(w):
			return fmt.Errorf("%s: column %q: the weight is missing", table.Locate(row), name)
		case w < 0:
			return fmt.Errorf("%s: column %q: the weight %g is negative", table.Locate(row), name, w)
		case w == 0:
			l.rows.Exclude(row)
		case w != math.Trunc(w):
			sums[fractions]++
		}
		sums[total] += w
		sums[count]++
		return nil
	})
	if err != nil {
		return err
	}
	if err := l.rows.Sum(sums[:]); err != nil {
		return err
	}
	if sums[total] == 0 || math.IsInf(sums[total], 0) {
		return fmt.Errorf("%s: the weights in column %q add up to %g", table.Name(), name, sums[total])
	}
	l.rows.WeightScale = 1
	if sums[fractions] > 0 {
		l.rows.WeightScale = sums[count] / sums[total]
	}
	return nil
}
