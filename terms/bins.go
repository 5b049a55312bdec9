package terms

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
)

// maxValues is the most distinct values that [Bins] take as levels.
const maxValues = 1_000_000

// Bins make levels of a number: one for each of its values or, with Cuts, for each interval
// (a, b] between two of those. Only the levels of the training rows have inputs.
type Bins struct {
	// Cuts ascend. The largest floats stand for ±Inf, which JSON lacks.
	Cuts []float64 `json:"cuts,omitempty"`
	// Values has each level's value, or the upper end of its interval. If there are Gaps, one more
	// level is for those. Shares are the levels' parts of the weight.
	Values []float64 `json:"values,omitempty"`
	Gaps   bool      `json:"gaps,omitempty"`
	Shares []float64 `json:"shares,omitempty"`
}

func (b *Bins) learn(v *Variable, rows *Training, values func(*Tile) []float64) (err error) {
	all := Bins{Cuts: b.Cuts, Gaps: true}
	if len(b.Cuts) > 0 {
		all.Values = b.Cuts[1:]
	} else if all.Values, err = distinctValues(v.Name, rows, values); err != nil {
		return err
	}
	all.Shares, v.Bins = make([]float64, all.size()), &all
	basis := all.basis(&Variable{})
	locate, err := v.bind(rows.Table, &basis, new(Encoder))
	if err != nil {
		return err
	}
	shares := make([]float64, all.size())
	err = rows.Mean(shares, func(t *Tile, sums []float64) {
		pieces, _ := locate(t)
		for i, piece := range pieces {
			if p := &basis.Pieces[piece]; !p.unseen {
				sums[p.Functions[0]] += t.Weight[i]
			}
		}
	})
	learned := Bins{Cuts: b.Cuts, Gaps: shares[len(all.Values)] > 0}
	for level, value := range all.Values {
		if shares[level] > 0 {
			learned.Values = append(learned.Values, value)
		}
	}
	learned.Shares, v.Bins = slices.DeleteFunc(shares, func(share float64) bool { return share == 0 }), &learned
	return err
}

// distinctValues returns those of the training rows on all ranks, in order.
func distinctValues(name string, rows *Training, values func(*Tile) []float64) ([]float64, error) {
	seen := make([]map[float64]bool, rows.x.Workers())
	for worker := range seen {
		seen[worker] = map[float64]bool{}
	}
	err := rows.x.Each(40, func(t *Tile) {
		for i, x := range values(t) {
			if t.Weight[i] > 0 && !math.IsNaN(x) && len(seen[t.Worker]) <= maxValues {
				seen[t.Worker][x+0] = true // the sum turns −0 into 0
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var own []float64
	for _, values := range seen {
		own = slices.AppendSeq(own, maps.Keys(values))
	}
	byRank, err := collective.Gather(rows.x.Rows().Ranks, own)
	distinct := slices.Compact(slices.Sorted(slices.Values(slices.Concat(byRank...))))
	if len(distinct) > maxValues {
		return nil, fmt.Errorf("%s: %s has more than %d levels; use cut() or s()", rows.Name(), name, maxValues)
	}
	return distinct, err
}

func (b *Bins) check() error {
	isNoEnd := func(value float64) bool {
		cut, found := slices.BinarySearch(b.Cuts, value)
		return len(b.Cuts) > 0 && (!found || cut == 0)
	}
	if !ascends(b.Cuts) || !ascends(b.Values) || slices.ContainsFunc(b.Values, isNoEnd) || !areShares(b.Shares, b.size()) {
		return errors.New("its cuts and values must ascend, and each level needs a share")
	}
	return nil
}

func (b *Bins) size() int {
	if b.Gaps {
		return len(b.Values) + 1
	}
	return len(b.Values)
}

func (b *Bins) label(v *Variable, level int) string {
	if level == len(b.Values) {
		return "=" + datasets.Missing
	}
	switch value := b.Values[level]; {
	case len(b.Cuts) > 0:
		cut, _ := slices.BinarySearch(b.Cuts, value)
		return "=(" + spell(b.Cuts[cut-1]) + "," + spell(value) + "]"
	case v.Of.Op == Month:
		return "=" + time.Month(value).String()[:3]
	case v.Of.Op == Weekday:
		return "=" + time.Weekday(int(value) % 7).String()[:3]
	default:
		return "=" + spell(value)
	}
}

func spell(x float64) string {
	if math.Abs(x) == math.MaxFloat64 {
		return map[bool]string{true: "Inf", false: "-Inf"}[x > 0]
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func (b *Bins) basis(v *Variable) Basis {
	levels, unseen := levelPieces(b.Shares, v.skipped())
	var basis Basis
	if len(b.Cuts) > 0 {
		outside := unseen
		outside.outside = true
		basis = Basis{Breaks: b.Cuts, Pieces: slices.Repeat([]Piece{unseen}, len(b.Cuts)+1)}
		basis.Pieces[0], basis.Pieces[len(b.Cuts)] = outside, outside
	} else {
		for _, value := range b.Values { // each has an interval that holds no other float
			basis.Breaks = append(basis.Breaks, math.Nextafter(value, math.Inf(-1))+0, value)
		}
		basis.Pieces = slices.Repeat([]Piece{unseen}, len(basis.Breaks)+1)
	}
	for level, value := range b.Values {
		piece, _ := slices.BinarySearch(basis.Breaks, value)
		basis.Pieces[piece] = levels[level]
	}
	if b.Gaps {
		unseen = levels[len(b.Values)]
	}
	basis.Pieces = append(basis.Pieces, unseen)
	return basis
}
