package screen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/predict"
	"github.com/descent/descent/terms"
)

// A Fit is a model, and the rows that it was trained and judged on.
type Fit struct {
	Rows   design.Rows
	Target *datasets.Column
	Model  *predict.Model
	// Deviation is that of a numeric target in the training rows.
	Deviation float64
	// Surprised says that other rows were predicted much worse than those.
	Surprised bool
}

// A finding is a remark on one column.
type finding struct {
	column string
	weight float64 // how much it matters among its like
	note   string
}

type screen struct {
	Fit
	*sample
	columns    []*datasets.Column // the target, and those that the model reads
	complete   bool               // none of them is left out
	deviations map[string]float64 // in training, of those that enter as numbers

	codes, far, counters, categories []finding
}

// Notes returns a note for each kind of finding, the gravest first.
func Notes(fit Fit) ([]string, error) {
	s, table := &screen{Fit: fit, columns: []*datasets.Column{fit.Target}}, terms.TableOf(fit.Rows)
	for _, name := range s.choose() {
		j, err := table.Find(name)
		if err != nil {
			return nil, err
		}
		if c := &table.Columns()[j]; c != fit.Target {
			s.columns = append(s.columns, c)
		}
	}
	var err error
	if s.sample, err = takeSample(fit.Rows, s.columns); err == nil && len(s.rows) > 0 {
		err = s.examine()
	}
	return slices.Concat(group(s.codes), group(s.far), group(s.counters), group(s.categories)), err
}

// choose returns the names of the features to sample. Of a wide table it takes those that vary
// most, as a mistake in one of many like columns makes it do.
func (s *screen) choose() []string {
	const most = 128
	type spread struct {
		column    string
		deviation float64
	}
	var spreads []spread
	for _, term := range s.Model.Schema.Terms {
		if number, ok := term.(terms.Number); ok && !number.Date {
			spreads = append(spreads, spread{number.Column, number.Deviation})
		} else if e, ok := term.(terms.Embedding); ok && e.Columns()[0].Kind == datasets.Number {
			spreads = append(spreads, spread{e.Name(), 0}) // no far cell stretches it
		}
	}
	if s.complete = len(s.Model.Schema.Terms) <= most; !s.complete {
		slices.SortFunc(spreads, func(a, b spread) int { return cmp.Compare(b.deviation, a.deviation) })
	}
	var names []string
	s.deviations = map[string]float64{}
	for _, c := range spreads[:min(len(spreads), most)] {
		names, s.deviations[c.column] = append(names, c.column), c.deviation
	}
	if s.Model.Classes == nil && s.Target.Kind == datasets.Number {
		s.deviations[s.Target.Name] = s.Deviation
	}
	if s.complete {
		return s.Model.Columns()
	}
	return names
}

func (s *screen) examine() error {
	residuals := sync.OnceValues(s.residuals)
	for _, c := range s.columns {
		learned, isNumber := s.deviations[c.Name]
		if !isNumber {
			continue
		}
		var e ends
		for i, value := range s.cells[c] {
			e.add(s.rows[i], value)
		}
		if err := s.findOutliers(c, e, learned); err != nil {
			return err
		}
		cells := s.cells[c]
		switch codes := codesOf(cells); {
		case c == s.Target:
		case len(s.Model.Schema.Terms) > 1 && s.counts(cells):
			s.counters = append(s.counters, finding{column: c.Name, note: fmt.Sprintf(
				"%q only counts the rows; unless their order is a cause, leave it out with --ignore.", c.Name)})
		case s.complete && len(s.Model.Layers) == 1 && codes != nil:
			r, err := residuals()
			if err != nil {
				return err
			}
			const worthwhile = 0.1
			if share := lackOfFit(cells, codes, r); share > worthwhile && !s.fitsExactly(r) {
				s.categories = append(s.categories, finding{c.Name, share, fmt.Sprintf(
					"%q has a few whole numbers that do not act in a line, and would predict better as categories; name it in --categorical.", c.Name)})
			}
		}
	}
	return nil
}

// fitsExactly reports whether a regression's residuals are only rounding, whose patterns mean nothing.
func (s *screen) fitsExactly(residuals [][]float64) bool {
	return s.Model.Classes == nil && !slices.ContainsFunc(residuals[0], func(r float64) bool { return math.Abs(r) > 1e-6*s.Deviation })
}

// counts reports whether cells rise by one with each row, and are not years.
func (s *screen) counts(cells []float64) bool {
	const fewest = 20
	for i, v := range cells {
		if v-cells[0] != float64(s.rows[i]-s.rows[0]) {
			return false
		}
	}
	return len(cells) >= fewest && (cells[0] < 1500 || cells[len(cells)-1] > 2200)
}

// findOutliers examines the ends of a column. It reads all of it only if the sample's deviation
// falls short of the learned one, as it does where one cell outweighs all others.
func (s *screen) findOutliers(c *datasets.Column, e ends, learned float64) (err error) {
	usual, rows := e.deviation(s.cells[c]), float64(s.Rows.Total())
	if len(s.rows) < s.Rows.Total() && (s.Surprised || learned > 1.3*usual || e.hasSuspect()) && usual > 0 {
		if e, err = findEnds(s.Rows, c); err != nil {
			return err
		}
	}
	for side := range e {
		o, ok := e.outlier(side)
		switch {
		case !ok:
		case o.isCode():
			s.codes = append(s.codes, finding{c.Name, o.gap / (o.high - o.low), fmt.Sprintf(
				"%q is %v in %s, and else from %v to %v; if that stands for a missing value, pass --na=%[2]v.",
				c.Name, plain(o.Value), words.Count(o.Count, "row"), plain(o.low), plain(o.high))})
		case o.isFar() && usual > 0 && o.gap*o.gap > rows*usual*usual:
			place, err := locate(s.Rows, o.Row)
			if err != nil {
				return err
			}
			s.far = append(s.far, finding{c.Name, o.gap / usual, fmt.Sprintf(
				"%s: %q is %v, and else from %v to %v, so this one cell outweighs the rest; correct it, or pass --na=%[3]v.",
				place, c.Name, plain(o.Value), plain(o.low), plain(o.high))})
		}
	}
	return nil
}

func plain(v float64) string { return string(words.AppendExact(nil, v)) }

// locate returns the file and line of a row of the whole table, from the rank that has it.
func locate(rows design.Rows, row int) (string, error) {
	place := ""
	if row -= rows.Table.Share().Before; 0 <= row && row < rows.Table.Rows() {
		place = rows.Table.Locate(row)
	}
	all, err := collective.Gather(rows.Ranks, place)
	return strings.Join(all, ""), err
}

// group returns the note of the weightiest finding, with the columns of the others.
func group(findings []finding) []string {
	if len(findings) == 0 {
		return nil
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.weight, a.weight) })
	var others []string
	for _, f := range findings {
		if f.column != findings[0].column {
			others = append(others, f.column)
		}
	}
	return []string{findings[0].note + words.Likewise(others)}
}
