package terms

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/kernel"
)

// Training is the rows that terms learn from: those of one fold, with their weights, on all ranks.
type Training struct {
	*Table
	x       *design.Matrix
	spreads map[*datasets.Column]Spread
	shares  map[*datasets.Column][]float64

	references    []Reference
	distributions map[string]distribution.Distribution // by expression
}

// A Reference is the level that the user chose as a column's base.
type Reference struct{ Column, Level string }

// Learn returns the schema that the terms learn from the rows that have weight.
func Learn(rows design.Rows, terms []Term, references ...Reference) (*Schema, error) {
	x, err := design.New(rows, design.Encoding{}, design.Shape{})
	if err != nil {
		return nil, err
	}
	t := &Training{Table: newTable(rows, new(sync.Map)), x: x, references: references, distributions: map[string]distribution.Distribution{}}
	if err := t.summarise(terms); err != nil {
		return nil, err
	}
	s := &Schema{Terms: make([]Term, len(terms))}
	t.rest = t.Columns()
	for j, term := range terms {
		if s.Terms[j], err = term.Learn(t); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// summarise measures all the terms' columns together, as a pass for each would be slow.
func (t *Training) summarise(terms []Term) error {
	var numeric, text []*datasets.Column
	t.shares = map[*datasets.Column][]float64{}
	for _, term := range terms {
		_, computed := term.(Product) // which measures what it computes, and not its columns
		for _, wanted := range term.Columns() {
			switch c, err := t.Column(wanted.Name, wanted.Kind); {
			case err != nil:
				return err
			case c.Kind == datasets.Text && t.shares[c] == nil:
				text, t.shares[c] = append(text, c), []float64{}
			case c.Kind != datasets.Text && !computed:
				numeric = append(numeric, c)
			}
		}
	}
	spreads, err := spreadsOfColumns(t.x, numeric)
	if err != nil {
		return err
	}
	t.spreads = make(map[*datasets.Column]Spread, len(numeric))
	for j, c := range numeric {
		t.spreads[c] = spreads[j].forScaling()
	}
	shares, err := levelShares(t.x, text)
	for _, c := range text {
		t.shares[c], shares = shares[:len(c.Levels)], shares[len(c.Levels):]
	}
	return err
}

// Spread describes one of the term's numeric columns. A constant one has a deviation of 1.
func (t *Training) Spread(column *datasets.Column) Spread { return t.spreads[column] }

// spreadsOf is Spread for so many columns that load computes, under one name.
func (t *Training) spreadsOf(name string, count int, load func(t *Tile, columns [][]float64)) ([]Spread, error) {
	spreads, err := measure(t.x, measured{count, load, func(int) string { return name }, func(int) bool { return false }})
	for j := range spreads {
		spreads[j] = spreads[j].forScaling()
	}
	return spreads, err
}

// Shares returns each level's share of the weight, for one of the term's text columns.
func (t *Training) Shares(column *datasets.Column) []float64 { return t.shares[column] }

// Mean makes a pass over the rows, for what Spread and Shares do not tell. It sets means to the
// total of what add adds for each tile, over the total weight. add runs on many goroutines at once,
// and must weigh each row by its Weight, which is 0 for one that is held out.
func (t *Training) Mean(means []float64, add func(t *Tile, sums []float64)) error {
	const cost = 20 // operations for a row, at a guess
	return t.x.Mean(means, cost, add)
}

// distribution returns that of a variable's values, from a sample and their true extremes. It is found
// once for all the terms.
func (t *Training) distribution(v *Variable, values func(*Tile) []float64) (distribution.Distribution, error) {
	const sampleRows = 8192
	key := fmt.Sprint(v.Of)
	if d, known := t.distributions[key]; known {
		return d, nil
	}
	extremes := slices.Repeat([]float64{math.Inf(1), math.Inf(-1), 0}, t.x.Workers()) // and 1 for gaps
	sample, err := t.x.Gather(sampleRows, 1, func(tile *Tile, columns [][]float64) {
		x, own := values(tile), extremes[3*tile.Worker:]
		if weight, _, _, low, high := kernel.Moments(x, tile.Weight, 0); weight > 0 {
			own[0], own[1] = min(own[0], low), max(own[1], high)
		}
		if columns[0] = x; !kernel.AllFinite(x) && hasGap(x, tile.Weight) {
			own[2] = 1
		}
	})
	if err != nil {
		return distribution.Distribution{}, err
	}
	byRank, err := collective.Gather(t.x.Rows().Ranks, extremes)
	low, high, gaps := math.Inf(1), math.Inf(-1), false
	for own := range slices.Chunk(slices.Concat(byRank...), 3) {
		low, high, gaps = min(low, own[0]), max(high, own[1]), gaps || own[2] > 0
	}
	if low <= high {
		sample.Columns[0], sample.Weight = append(sample.Columns[0], low, high), append(sample.Weight, 0, 0)
	}
	d := distribution.New(sample.Columns[0], sample.Weight)
	d.Gaps = gaps
	t.distributions[key] = d
	return d, err
}
