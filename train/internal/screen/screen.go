package screen

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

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
	// Time is the column that orders the rows, if any. It is meant as the quantity that it is.
	Time *datasets.Column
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

// A quantity is a column that enters the model by its size.
type quantity struct {
	column string
	// deviation is that in training. It is 0 for a curve, which no far cell stretches.
	deviation float64
	straight  bool // its effect is a line
}

type screen struct {
	Fit
	*sample
	columns    []*datasets.Column // the target, and those that the model reads
	complete   bool               // none of them is left out
	quantities map[string]quantity
	residuals  func() ([][]float64, error)

	codes, far, dates, counters, categories []finding
}

// Notes returns a note for each kind of finding, the gravest first.
func Notes(fit Fit) ([]string, error) {
	s, table := &screen{Fit: fit, columns: []*datasets.Column{fit.Target}}, terms.TableOf(fit.Rows)
	s.residuals = sync.OnceValues(s.findResiduals)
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
	return slices.Concat(group(s.codes), group(s.far), group(s.dates), group(s.counters), group(s.categories)), err
}

// choose returns the names of the features to sample. Of a wide table it takes those that vary
// most, as a mistake in one of many like columns makes it do.
func (s *screen) choose() []string {
	const most = 128
	all := quantitiesOf(s.Model)
	if s.complete = len(s.Model.Schema.Terms) <= most; !s.complete {
		slices.SortFunc(all, func(a, b quantity) int { return cmp.Compare(b.deviation, a.deviation) })
	}
	var names []string
	s.quantities = map[string]quantity{}
	for _, q := range all {
		if _, listed := s.quantities[q.column]; !listed && len(names) < most {
			names, s.quantities[q.column] = append(names, q.column), q
		}
	}
	if s.Model.Classes == nil && s.Target.Kind == datasets.Number {
		s.quantities[s.Target.Name] = quantity{deviation: s.Deviation}
	}
	if s.complete {
		return s.Model.Columns()
	}
	return names
}

// quantitiesOf lists the columns of numbers that a model takes as they stand, once for each term that does.
func quantitiesOf(m *predict.Model) (all []quantity) {
	addCurve := func(of terms.Expression) {
		if of.Column != "" && !of.Date {
			all = append(all, quantity{column: of.Column})
		}
	}
	for _, term := range m.Schema.Terms {
		switch term := term.(type) {
		case terms.Number:
			if !term.Date {
				all = append(all, quantity{term.Column, term.Deviation, len(m.Layers) == 1})
			}
		case terms.Embedding:
			addCurve(term.Of)
		case terms.Product:
			for _, v := range term.Variables {
				if !v.HasLevels() {
					addCurve(v.Of)
				}
			}
		}
	}
	return all
}

func (s *screen) examine() error {
	for _, c := range s.columns {
		use, isQuantity := s.quantities[c.Name]
		if !isQuantity {
			continue
		}
		var e ends
		for i, value := range s.cells[c] {
			e.add(s.rows[i], value)
		}
		err := s.findOutliers(c, e, use.deviation)
		switch {
		case err != nil, c == s.Target:
		case areDates(s.cells[c]):
			s.dates = append(s.dates, finding{column: c.Name, note: fmt.Sprintf(
				"%q is taken as a quantity, but its numbers look like dates; if they are, pass --date-format YYYYMMDD.", c.Name)})
		case c == s.Time:
		case len(s.Model.Schema.Terms) > 1 && s.counts(s.cells[c]):
			s.counters = append(s.counters, finding{column: c.Name, note: fmt.Sprintf(
				"%q only counts the rows; unless their order is a cause, leave it out with --ignore.", c.Name)})
		default:
			err = s.findCodes(c, use)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// areDates reports whether cells are all like 20240131, which a format with types leaves as numbers.
func areDates(cells []float64) (some bool) {
	for _, v := range cells {
		if !math.IsNaN(v) {
			if _, err := time.Parse("20060102", plain(v)); err != nil || v < 19e6 || v > 21e6 {
				return false
			}
			some = true
		}
	}
	return some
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
