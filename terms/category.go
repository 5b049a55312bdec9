package terms

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/match"
)

// A Category is a column of text with an input for each level, which is 1 in that level's rows.
type Category struct {
	Column string `json:"name"`
	// Levels are those of the training rows, and Shares their parts of the weight. An unseen level
	// takes the shares as its inputs, and so has the average effect.
	Levels []string  `json:"levels,omitempty"`
	Shares []float64 `json:"shares,omitempty"`
	// Variants gives the level of each other spelling that the training file had.
	Variants map[string]string `json:"variants,omitempty"`
	// Baseline says that the first level has no input.
	Baseline bool `json:"baseline,omitempty"`

	chosen bool // the user put the first level there, so it is the baseline even under a penalty
}

func init() { Register(Category{}) }

// Kind implements [Term].
func (Category) Kind() string { return "text" }

// Name implements [Term].
func (c Category) Name() string { return c.Column }

// Columns implements [Term].
func (c Category) Columns() []datasets.Column {
	return []datasets.Column{{Name: c.Column, Kind: datasets.Text, Levels: c.Levels}}
}

// Learn implements [Term].
func (c Category) Learn(rows *Training) (Term, error) {
	column, err := rows.Column(c.Column, datasets.Text)
	if err != nil {
		return nil, err
	}
	c.Levels, c.Shares, c.Variants = nil, nil, column.Variants
	for code, share := range rows.Shares(column) {
		if share > 0 {
			c.Levels, c.Shares = append(c.Levels, column.Levels[code]), append(c.Shares, share)
		}
	}
	first := slices.IndexFunc(c.Levels, func(level string) bool {
		return slices.Contains(rows.references, Reference{c.Column, level})
	})
	if c.chosen = first >= 0; c.chosen {
		level, share := c.Levels[first], c.Shares[first]
		c.Levels = slices.Insert(slices.Delete(c.Levels, first, first+1), 0, level)
		c.Shares = slices.Insert(slices.Delete(c.Shares, first, first+1), 0, share)
	}
	return c, nil
}

// WithBaseline returns the category with or without an input for its first level.
func (c Category) WithBaseline(baseline bool) Term {
	c.Baseline = baseline
	return c
}

// skipped returns the number of levels that have no input.
func (c Category) skipped() int {
	if c.Baseline {
		return 1
	}
	return 0
}

// Check implements [Term].
func (c Category) Check() error {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(c.Levels))))
	if distinct != len(c.Levels) || !areShares(c.Shares, distinct) {
		return errors.New("it needs distinct levels, and a share for each")
	}
	return nil
}

// areShares reports whether there is a share for each of one or more levels.
func areShares(shares []float64, levels int) bool {
	return levels > 0 && len(shares) == levels && !slices.ContainsFunc(shares, func(share float64) bool { return !(share >= 0) })
}

// Size implements [Term].
func (c Category) Size() Size { return Size{Levels: len(c.Levels) - c.skipped()} }

// Input implements [Term].
func (c Category) Input(i int) Input {
	level, share := c.Levels[i+c.skipped()], c.Shares[i+c.skipped()]
	return Input{Name: c.Column + "=" + level, Mean: share, Deviation: math.Sqrt(share * (1 - share))}
}

// input returns the input of a position in Levels, where −1 is none of them.
func (c Category) input(level int) int {
	switch {
	case level < 0:
		return Unseen
	case level < c.skipped():
		return Baseline
	}
	return level - c.skipped()
}

// Bind implements [Term].
func (c Category) Bind(table *Table) (Encoder, error) {
	column, err := table.Column(c.Column, datasets.Text)
	if err != nil {
		return Encoder{}, err
	}
	find := func(code int) (level int, exact bool) { return code, true }
	if !slices.Equal(column.Levels, c.Levels) {
		known := prepare(table, c.Column, func() match.Levels { return match.NewLevels(c.Levels) }).WithVariants(c.Variants)
		find = func(code int) (int, bool) { return known.Find(column.Levels[code]) }
	}
	f := &Factor{
		Column: c.Column, Codes: func(t *Tile) []int32 { return t.Codes(column) }, Shares: c.Shares[c.skipped():],
		Level: make([]int32, len(column.Levels)), Respelled: make([]bool, len(column.Levels)),
	}
	for code := range column.Levels {
		level, exact := find(code)
		f.Level[code], f.Respelled[code] = int32(c.input(level)), level >= 0 && !exact
	}
	return Encoder{Factor: f}, nil
}

// BindRow implements [Term].
func (c Category) BindRow(header *Header) func(*Row) error {
	field, find := header.Field(c.Column, datasets.Text), LevelFinder(c.Levels, c.Variants, header.spelling)
	return func(row *Row) error {
		cell, err := row.Text(field)
		if input := c.input(find(cell)); input == Unseen {
			row.countUnseen(field)
			row.setAverage()
		} else if input != Baseline {
			row.Set(input, 1)
		}
		return err
	}
}

// LevelFinder returns a function that gives the position among levels of a cell as a file would
// have it, or −1. As in a table, a cell may differ from its level in case, by a final period
// or as 1.0 does from 1.
func LevelFinder(levels []string, variants map[string]string, spelling datasets.Spelling) func(cell string) int {
	known := match.NewLevels(levels).WithVariants(variants)
	return func(cell string) int {
		level := datasets.Level(cell)
		if slices.Contains(spelling.NA, level) {
			level = datasets.Missing
		}
		position, _ := known.Find(level)
		return position
	}
}

// Export implements [Exportable].
func (c Category) Export(w *Weights) Effects {
	var rows [][]float64
	if c.Baseline {
		rows = append(rows, make([]float64, len(w.Average)))
	}
	return Effects{Lookups: []Lookup{{Column: c.Column, Levels: c.Levels, Variants: c.Variants, Rows: append(rows, w.Rows...), Otherwise: w.Average}}}
}
