package terms

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
)

// A Variable is one factor of a [Product]. It is a Category, or else the expression Of as Powers,
// as Bins or as a Spline. Exactly one of those four is set.
type Variable struct {
	Name string     `json:"name"`
	Of   Expression `json:"of,omitzero"`

	Category *Category `json:"category,omitempty"`
	Powers   *Powers   `json:"powers,omitempty"`
	Bins     *Bins     `json:"bins,omitempty"`
	Spline   *Spline   `json:"spline,omitempty"`

	// Contrast says that other terms span what the levels have in common. Without a penalty the
	// first level is then a Baseline, and has no input.
	Contrast bool `json:"contrast,omitempty"`
	Baseline bool `json:"baseline,omitempty"`
}

// An expansion turns a variable into a basis.
type expansion interface {
	// learn replaces the expansion in v, whose values are given.
	learn(v *Variable, rows *Training, values func(*Tile) []float64) error
	check() error
	// size counts the functions, with any baseline, and label returns what follows the variable's
	// name in that of one.
	size() int
	label(v *Variable, function int) string
	basis(v *Variable) Basis
}

func (v *Variable) expansions() (set []expansion) {
	for i, e := range [...]expansion{(*levels)(v.Category), v.Powers, v.Bins, v.Spline} {
		if [...]bool{v.Category != nil, v.Powers != nil, v.Bins != nil, v.Spline != nil}[i] {
			set = append(set, e)
		}
	}
	return set
}

func (v *Variable) expansion() expansion {
	switch {
	case v.Category != nil:
		return (*levels)(v.Category)
	case v.Powers != nil:
		return v.Powers
	case v.Bins != nil:
		return v.Bins
	}
	return v.Spline
}

// shares returns each level's part of the training weight, or nil if the variable is a quantity.
func (v *Variable) shares() []float64 {
	switch {
	case v.Category != nil:
		return v.Category.Shares
	case v.Bins != nil:
		return v.Bins.Shares
	}
	return nil
}

// means returns those of the variable's functions in the training rows, or nil for powers.
func (v *Variable) means() []float64 {
	if v.Spline != nil {
		return v.Spline.Means
	}
	return v.shares()
}

// HasLevels reports whether the variable is a category or bins.
func (v *Variable) HasLevels() bool { return v.Category != nil || v.Bins != nil }

func (v *Variable) skipped() int { return Category{Baseline: v.Baseline}.skipped() }

func (v *Variable) size() int { return v.expansion().size() - v.skipped() }

func (v *Variable) label(function int) string { return v.expansion().label(v, function+v.skipped()) }

func (v *Variable) basis() Basis {
	b := v.expansion().basis(v)
	b.Size, b.Of = v.size(), v.Of
	return b
}

func (v *Variable) columns() []datasets.Column {
	if v.Category != nil {
		return v.Category.Columns()
	}
	return v.Of.Columns()
}

func (v Variable) learn(rows *Training) (Variable, error) {
	if len(v.expansions()) != 1 {
		return v, v.check()
	}
	values, err := v.Of.Bind(rows.Table.Table, v.Name)
	if err != nil {
		return v, err
	}
	err = v.expansion().learn(&v, rows, values)
	return v, err
}

func (v *Variable) check() error {
	if len(v.expansions()) != 1 || v.Baseline && !v.HasLevels() {
		return errors.New("a variable is a category, powers, bins or a spline, and only levels have a baseline")
	}
	if err := v.Of.Check(); err != nil {
		return err
	}
	return v.expansion().check()
}

// bind returns what finds the piece of each of a tile's rows, and its value if it is a number.
// A category adds its factor to those that the encoder consults.
func (v *Variable) bind(table *Table, b *Basis, encoder *Encoder) (func(*Tile) ([]int32, []float64), error) {
	if v.Category != nil {
		e, err := v.Category.Bind(table)
		encoder.Consults = append(encoder.Consults, e.Factor)
		return func(t *Tile) ([]int32, []float64) {
			pieces := t.ScratchCodes()
			for i, code := range e.Factor.Codes(t) {
				if pieces[i] = e.Factor.Level[code]; pieces[i] == Unseen {
					pieces[i] = int32(len(b.Pieces) - 1)
				}
			}
			return pieces, nil
		}, err
	}
	values, err := v.Of.Bind(table.Table, v.Name)
	locate, bounded := prepare(table, b, b.locator), slices.ContainsFunc(b.Pieces, func(p Piece) bool { return p.outside })
	return func(t *Tile) ([]int32, []float64) {
		pieces, x := t.ScratchCodes(), values(t)
		locate(pieces, x)
		for i := 0; bounded && i < len(pieces); i++ {
			if b.Pieces[pieces[i]].outside {
				t.Fail(i, b.outsideError(v.Name, x[i]))
			}
		}
		return pieces, x
	}, err
}

// Values returns what gives each of a tile's rows its number, or else the position of its level. A
// level that training did not see counts as the first.
func (v *Variable) Values(rows design.Rows) (func(*Tile) []float64, error) {
	if !v.HasLevels() {
		return v.Of.Bind(TableOf(rows), v.Name)
	}
	b := v.basis()
	locate, err := v.bind(newTable(rows, new(sync.Map)), &b, new(Encoder))
	levels := levelsOf(b.Pieces)
	return func(t *Tile) []float64 {
		pieces, _ := locate(t)
		values := t.Scratch()
		for i, piece := range pieces {
			values[i] = float64(max(0, levels[piece]))
		}
		return values
	}, err
}

// bindRow is bind for a single row.
func (v *Variable) bindRow(header *Header, b *Basis) func(*Row) (int32, float64, error) {
	if c := v.Category; c != nil {
		field, find := header.Field(c.Column, datasets.Text), LevelFinder(c.Levels, c.Variants, header.spelling)
		return func(row *Row) (int32, float64, error) {
			cell, err := row.Text(field)
			if level := find(cell); level >= 0 {
				return int32(level), math.NaN(), err
			}
			row.countUnseen(field)
			return int32(len(c.Levels)), math.NaN(), err
		}
	}
	value := v.Of.BindRow(header, v.Name)
	return func(row *Row) (int32, float64, error) {
		x, err := value(row)
		piece := distribution.Piece(b.Breaks, x)
		if err == nil && b.Pieces[piece].outside {
			err = b.outsideError(v.Name, x)
		}
		return piece, x, err
	}
}

// levels is a Category as an expansion. Its variable has the baseline, if there is one.
type levels Category

func (l *levels) learn(v *Variable, rows *Training, _ func(*Tile) []float64) error {
	term, err := Category(*l).Learn(rows)
	learned, _ := term.(Category)
	v.Category = &learned
	return err
}

func (l *levels) check() error {
	if l.Baseline {
		return errors.New("the baseline belongs to the variable, and not to its category")
	}
	return Category(*l).Check()
}

func (l *levels) size() int { return len(l.Levels) }

func (l *levels) label(_ *Variable, level int) string { return "=" + l.Levels[level] }

func (l *levels) basis(v *Variable) Basis {
	pieces, unseen := levelPieces(l.Shares, v.skipped())
	return Basis{Text: &Lookup{Column: l.Column, Levels: l.Levels, Variants: l.Variants}, Pieces: append(pieces, unseen)}
}
