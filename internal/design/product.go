package design

import (
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// In these products the weights w have a row for each input and a column for each
// score, so that w[j·K+k] joins input j to score k. Scores have a row for each of
// the K scores and a column for each of the tile's rows.

// Mul sets z to (X·w)ᵀ. w must not change during a pass.
func (t *Tile) Mul(z kernel.Matrix, w []float64) {
	switch {
	case z.Rows == 1 && t.postponed == nil:
		clear(z.Row(0))
		t.addMulVector(z.Row(0), w)
		t.addAverageEffects(kernel.Packed(z.Data, t.Rows, 1), w)
	case t.HasEntries():
		kernel.Transpose(z, t.MulEntries(w, z.Rows))
		kernel.AddTMul(z, t.denseRows(w, z.Rows), t.Dense())
	default:
		kernel.SetTMul(z, t.denseRows(w, z.Rows), t.Dense())
	}
}

// AddOffset adds each row's offset, if there is one, to its scores.
func (t *Tile) AddOffset(z kernel.Matrix) {
	if t.Offset == nil {
		return
	}
	for k := range z.Rows {
		kernel.Axpy(z.Row(k), 1, t.Offset)
	}
}

// addMulVector reads the raw columns once, centring as it goes.
func (t *Tile) addMulVector(z, w []float64) {
	if t.addMulColumns(z, w); t.layout.hasSparse {
		kernel.AddSparse(z, t.sparse.Start, t.sparse.Index, t.sparse.Value, w[t.layout.firstSparse:])
	}
}

// addMulColumns leaves out the sparse values.
func (t *Tile) addMulColumns(z, w []float64) {
	l := t.layout
	kernel.Mul(t.perInput, l.factor, w[:l.dense()])
	if t.pickUsed() {
		kernel.AddColumns(z, t.picked.columns, t.picked.centre, t.picked.weight)
	} else {
		kernel.AddColumns(z, t.dense, l.centre, t.perInput)
	}
	for j, codes := range t.codes {
		input := l.categories[j].input
		for i, code := range codes[:len(z)] {
			if at := input[code]; at >= 0 {
				z[i] += w[at]
			}
		}
	}
}

// picked lists the dense inputs whose weights are not zero.
type picked struct {
	columns        [][]float64
	centre, weight []float64
}

// pickUsed reports whether they are few among many, as under an L1 penalty, and lists them.
func (t *Tile) pickUsed() bool {
	const many = 256
	if len(t.perInput) < many {
		return false
	}
	p := &t.picked
	p.columns, p.centre, p.weight = p.columns[:0], p.centre[:0], p.weight[:0]
	for j, w := range t.perInput {
		if w == 0 {
			continue
		}
		if len(p.weight) > 32+j/2 {
			return false
		}
		p.columns, p.centre, p.weight = append(p.columns, t.dense[j]), append(p.centre, t.layout.centre[j]), append(p.weight, w)
	}
	return true
}

// AddMulT adds Xᵀ·uᵀ to g, which is laid out like the weights. Rows with an unseen
// level are never training rows, so they add nothing for that column.
func (t *Tile) AddMulT(g []float64, u kernel.Matrix) {
	if u.Rows == 1 && t.postponed == nil {
		t.addMulTVector(g, u.Row(0))
		return
	}
	kernel.AddMulT(t.denseRows(g, u.Rows), t.Dense(), u)
	if t.HasEntries() {
		t.AddMulTEntries(g, t.packScores(u))
	}
}

func (t *Tile) addMulTVector(g, u []float64) {
	if t.addMulTColumns(g, u); t.layout.hasSparse {
		kernel.ScatterSparse(g[t.layout.firstSparse:], t.sparse.Start, t.sparse.Index, t.sparse.Value, u)
	}
}

func (t *Tile) addMulTColumns(g, u []float64) {
	l := t.layout
	kernel.DotColumns(t.perInput, t.dense, l.centre, u, t.ahead)
	kernel.Mul(t.perInput, t.perInput, l.factor)
	kernel.Axpy(g[:l.dense()], 1, t.perInput)
	for j, codes := range t.codes {
		input := l.categories[j].input
		for i, code := range codes[:len(u)] {
			if at := input[code]; at >= 0 {
				g[at] += u[i]
			}
		}
	}
}

// AddGramTimes adds Xᵀ·diag(d)·X·v to g, for one score, and overwrites z.
func (t *Tile) AddGramTimes(g, d, v, z []float64) {
	clear(z)
	if t.addMulColumns(z, v); t.layout.hasSparse {
		first := t.layout.firstSparse
		kernel.ReflectSparse(g[first:], z, t.sparse.Start, t.sparse.Index, t.sparse.Value, v[first:], d)
	}
	ClearWeightless(z, d)
	kernel.Mul(z, z, d)
	t.addMulTColumns(g, z)
}

// Raw returns the dense inputs, which come first, before they are centred and scaled.
func (t *Tile) Raw() [][]float64 { return t.dense }

// Dense returns the encoded dense inputs, which come first, one to a row.
func (t *Tile) Dense() kernel.Matrix {
	if t.hasEncoded {
		return t.encoded
	}
	l := t.layout
	t.encoded.Data = regrow(t.encoded.Data, l.dense()*Stride(t.capacity))
	t.encoded.Rows, t.encoded.Cols, t.encoded.Stride, t.hasEncoded = l.dense(), t.Rows, Stride(t.capacity), true
	for j, raw := range t.dense {
		kernel.Standardize(t.encoded.Row(j), raw, l.centre[j], l.factor[j])
	}
	return t.encoded
}

// HasEntries reports whether there are inputs that are not dense.
func (t *Tile) HasEntries() bool { return t.layout.inputs > t.layout.dense() }

// Entries returns the other inputs, levels and sparse values, as compressed rows
// of ascending input numbers.
func (t *Tile) Entries() storage.Sparse {
	if t.hasEntries {
		return t.entries
	}
	l, s := t.layout, t.entries.Emptied()
	for i := range t.Rows {
		for j, codes := range t.codes {
			if at := l.categories[j].input[codes[i]]; at >= 0 {
				s.Index, s.Value = append(s.Index, at), append(s.Value, 1)
			}
		}
		if l.hasSparse {
			from, to := t.sparse.Start[i], t.sparse.Start[i+1]
			for _, j := range t.sparse.Index[from:to] {
				s.Index = append(s.Index, int32(l.firstSparse)+j)
			}
			s.Value = append(s.Value, t.sparse.Value[from:to]...)
		}
		s.Start = append(s.Start, int32(len(s.Index)))
	}
	t.hasEntries = true
	return *s
}

func (t *Tile) denseRows(w []float64, scores int) kernel.Matrix {
	return kernel.Matrix{Data: w, Rows: t.layout.dense(), Cols: scores, Stride: scores}
}

// Stride returns the distance between the rows of a matrix that has a column for
// each row of a tile. The extra cache line keeps its rows from sharing cache sets.
func Stride(tileRows int) int { return tileRows + 8 }

// NewScores returns a matrix with a column for each row of a full tile.
func NewScores(rows, tileRows int) kernel.Matrix {
	stride := Stride(tileRows)
	return kernel.Matrix{Data: make([]float64, rows*stride), Rows: rows, Cols: tileRows, Stride: stride}
}
