package report

import (
	"fmt"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// tuning lists a few of the penalties that were tried: both ends, the chosen one, and
// some evenly spaced from it.
func (p *page) tuning(path *train.Path) {
	const strides = 6
	if path == nil || path.Folds == 0 {
		return
	}
	tried := min(len(path.Values), len(path.Mean), len(path.StandardError))
	stride := max(1, tried/strides)

	rows := [][]string{{path.Penalty, "validation loss", "std. error"}}
	sparse := path.Penalty == "l1" && len(path.NonZero) >= tried
	if sparse {
		rows[0] = append(rows[0], "non-zero")
	}
	for i, value := range path.Values[:tried] {
		if (i-path.Chosen)%stride != 0 && i != 0 && i != tried-1 {
			continue
		}
		row := []string{words.Significant(value, 3), amount(path.Mean[i]), words.Significant(path.StandardError[i], 2)}
		if sparse {
			row = append(row, words.Integer(path.NonZero[i]))
		}
		if i == path.Chosen {
			row = append(row, "← chosen")
		}
		rows = append(rows, row)
	}
	p.Section(fmt.Sprintf("Tuning on %d folds; --json lists all %d values tried", path.Folds, tried))
	p.Table(0, rows)
}
