package terms

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/indices"
)

// A Basis is some functions of one variable, of which few are not zero at once. Each is a
// polynomial between two breaks. Numbers, powers, bins, levels and splines all have this form, so
// one piece of code computes them, here and in each export.
type Basis struct {
	// Size counts the functions.
	Size int

	// Of gives a number x, which lies in the piece numbered by how many of the Breaks are below it.
	// One more piece, the last, is for a missing x.
	Of     Expression
	Breaks []float64
	// Text, if not nil, finds a level instead. Each has a piece, and the last is for any other.
	Text *Lookup

	Pieces []Piece
}

// A Piece lists the functions that are not zero in it, in ascending order.
type Piece struct {
	Functions []int32
	// Coefficients has one run for each function, of equal lengths: those of 1, x − Origin, its
	// square and so on.
	Coefficients []float64
	Origin       float64

	// An unseen piece had no training rows, and its functions are the levels' shares. No row may
	// lie in one that is outside.
	unseen, outside bool
}

// Order returns the number of coefficients that each of the piece's functions has.
func (p *Piece) Order() int { return len(p.Coefficients) / max(1, len(p.Functions)) }

func (b *Basis) outsideError(name string, x float64) error {
	return fmt.Errorf("%s: %g is in none of the bins; begin or end them with -Inf or Inf", name, x)
}

// locator returns what finds the piece of each number.
func (b *Basis) locator() func(pieces []int32, x []float64) { return distribution.Locator(b.Breaks) }

// sparing moves the rows without weight out of an unseen level's piece, which has an entry for
// every level. Any other will do for them.
func (b *Basis) sparing(pieces []int32, weight []float64) []int32 {
	for i, piece := range pieces {
		if weight[i] == 0 && b.Pieces[piece].unseen {
			pieces[i] = int32(slices.IndexFunc(b.Pieces, func(p Piece) bool { return !p.unseen }))
		}
	}
	return pieces
}

// write appends a row to s for each of the pieces. x may be nil if all the functions are constant.
func (b *Basis) write(s *Sparse, pieces []int32, x []float64) {
	usual := len(pieces) * min(4, len(b.Pieces[len(b.Pieces)/2].Functions))
	index, values, start := slices.Grow(s.Index, usual), slices.Grow(s.Value, usual), slices.Grow(s.Start, len(pieces))
	for i, number := range pieces {
		switch p := &b.Pieces[number]; {
		case len(p.Coefficients) == 16 && len(p.Functions) == 4: // a cubic spline, which is most of any such fit's time
			c, f, u := (*[16]float64)(p.Coefficients), (*[4]int32)(p.Functions), x[i]-p.Origin
			index = append(index, f[0], f[1], f[2], f[3])
			values = append(values, ((c[3]*u+c[2])*u+c[1])*u+c[0], ((c[7]*u+c[6])*u+c[5])*u+c[4],
				((c[11]*u+c[10])*u+c[9])*u+c[8], ((c[15]*u+c[14])*u+c[13])*u+c[12])
		case len(p.Coefficients) == 4 && len(p.Functions) == 2: // a linear one
			c, u := p.Coefficients, x[i]-p.Origin
			index, values = append(index, p.Functions[0], p.Functions[1]), append(values, c[1]*u+c[0], c[3]*u+c[2])
		default:
			order := p.Order()
			for k, function := range p.Functions {
				c := p.Coefficients[k*order:][:order]
				value := c[order-1]
				for power := order - 2; power >= 0; power-- {
					value = value*(x[i]-p.Origin) + c[power]
				}
				index, values = append(index, function), append(values, value)
			}
		}
		start = append(start, int32(len(index)))
	}
	s.Index, s.Value, s.Start = index, values, start
}

// at returns the functions that are not zero at x, and their values.
func (b *Basis) at(x float64) Piece {
	var s Sparse
	b.write(&s, []int32{distribution.Piece(b.Breaks, x)}, []float64{x})
	return Piece{Functions: s.Index, Coefficients: s.Value}
}

// levelPieces returns a piece for each level, and the one for an unseen level. The first skipped
// levels have no function.
func levelPieces(shares []float64, skipped int) (levels []Piece, unseen Piece) {
	functions, one := indices.UpTo[int32](len(shares)-skipped), []float64{1}
	levels = make([]Piece, skipped, len(shares)+1)
	for f := range functions {
		levels = append(levels, Piece{Functions: functions[f : f+1], Coefficients: one})
	}
	return levels, Piece{Functions: functions, Coefficients: shares[skipped:], unseen: true}
}

// cross appends to dst each row's products of an entry of a and an entry of b, which has size columns.
func cross(dst, a, b *Sparse, size int32) {
	rows := len(a.Start) - 1
	usual := len(a.Index) * ((len(b.Index) + rows - 1) / rows)
	toIndex, toValue := slices.Grow(dst.Index, usual), slices.Grow(dst.Value, usual)
	dst.Start = slices.Grow(dst.Start, rows)
	for i := range rows {
		index, value := b.Index[b.Start[i]:b.Start[i+1]], b.Value[b.Start[i]:b.Start[i+1]]
		for e := a.Start[i]; e < a.Start[i+1]; e++ {
			first, factor := a.Index[e]*size, a.Value[e]
			for k, j := range index {
				toIndex, toValue = append(toIndex, first+j), append(toValue, factor*value[k])
			}
		}
		dst.Start = append(dst.Start, int32(len(toIndex)))
	}
	dst.Index, dst.Value = toIndex, toValue
}

// ascends reports whether each number is finite, and above the one before.
func ascends(numbers []float64) bool {
	last := math.Inf(-1)
	return !slices.ContainsFunc(numbers, func(x float64) (falls bool) {
		falls, last = !(x > last) || math.IsInf(x, 1), x
		return falls
	})
}
