package terms

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
)

// An Embedding gives a number a few dense inputs, each of which is straight between the Knots and flat
// beyond them. It learns one, a score that no outlier or skew upsets. A network's training adds others.
type Embedding struct {
	// Of is a column, or one operation of one.
	Of    Expression `json:"of"`
	Knots []float64  `json:"knots"`
	// Values has the inputs at each knot, and then those of a missing cell.
	Values [][]float64 `json:"values"`
	// Shares divides the weight of the cells that training saw among the knots. Gaps says that some were missing.
	Shares []float64 `json:"shares"`
	Gaps   bool      `json:"gaps,omitempty"`
}

const embeddingKnots = 64

func init() { Register(Embedding{}) }

// Kind implements [Term].
func (Embedding) Kind() string { return "embedding" }

// Name implements [Term].
func (e Embedding) Name() string {
	if len(e.Of.Operands) == 1 {
		return strings.ToLower(string(e.Of.Op)) + "(" + e.Of.Operands[0].Column + ")"
	}
	return e.Of.Column
}

// Columns implements [Term].
func (e Embedding) Columns() []datasets.Column { return e.Of.Columns() }

// Learn implements [Term].
func (e Embedding) Learn(rows *Training) (Term, error) {
	values, err := e.Of.Bind(rows.Table.Table, e.Name())
	if err != nil {
		return nil, err
	}
	d, err := rows.distribution(&Variable{Of: e.Of}, values)
	if err != nil {
		return nil, err
	}
	e.Knots, e.Gaps = d.Knots(embeddingKnots), d.Gaps
	e.Shares = sharesOf(d, e.Knots)
	scores := robustScores(d, e.Knots)
	mean := kernel.Dot(scores, e.Shares)
	kernel.Standardize(scores, scores, mean, 1)
	e.Values = slices.Collect(slices.Chunk(append(scores, 0), 1))
	return e, nil
}

// sharesOf divides each value's weight between the knots on either side of it.
func sharesOf(d distribution.Distribution, knots []float64) []float64 {
	shares, k, total := make([]float64, len(knots)), 1, cmp.Or(kernel.Sum(d.Weights), 1)
	for i, x := range d.Values {
		for x > knots[k] {
			k++
		}
		upper := (x - knots[k-1]) / (knots[k] - knots[k-1])
		shares[k-1] += (1 - upper) * d.Weights[i] / total
		shares[k] += upper * d.Weights[i] / total
	}
	return shares
}

// robustScores returns for each knot the mean of two scores: its rank, and its distance from the
// median in interquartile ranges, clipped smoothly at 3 (Holzmüller, Grinsztajn and Steinwart 2024).
func robustScores(d distribution.Distribution, knots []float64) []float64 {
	q, total := d.Quantiles(4), cmp.Or(kernel.Sum(d.Weights), 1)
	// Where one value fills the middle half, the knots still spread over the others.
	spread := cmp.Or(q[3]-q[1], knots[len(knots)*3/4]-knots[len(knots)/4])
	scores, i, below := make([]float64, len(knots)), 0, 0.0
	for k, x := range knots {
		for ; i < len(d.Values)-1 && d.Values[i] < x; i++ {
			below += d.Weights[i]
		}
		rank, distance := (below+d.Weights[i]/2)/total, (x-q[2])/spread
		scores[k] = (math.Sqrt(12)*(rank-0.5) + 3*math.Sin(math.Atan(distance/3))) / 2
	}
	return scores
}

// Check implements [Term].
func (e Embedding) Check() error {
	if len(e.Columns()) != 1 || len(e.Knots) == 0 || !ascends(e.Knots) || len(e.Shares) != len(e.Knots) ||
		len(e.Values) != len(e.Knots)+1 || !areValues(e.Values) {
		return errors.New("it needs a column, ascending knots, a share for each, and as many values for each as for a gap")
	}
	return e.Of.Check()
}

// Size implements [Term].
func (e Embedding) Size() Size { return Size{Dense: len(e.Values[0])} }

// Input implements [Term].
func (e Embedding) Input(i int) Input { return embeddedInput(e.Name(), i, e.Shares, e.Values) }

// basis has all the inputs in each piece, as a value and a slope.
func (e Embedding) basis() *Basis {
	b := &Basis{Size: e.Size().Dense, Of: e.Of, Breaks: e.Knots}
	functions, last := indices.UpTo[int32](b.Size), len(e.Knots)-1
	add := func(from, to int) {
		p := Piece{Functions: functions, Origin: e.Knots[min(from, last)], Coefficients: make([]float64, 2*b.Size)}
		for f, value := range e.Values[from] {
			if p.Coefficients[2*f] = value; to > from {
				p.Coefficients[2*f+1] = (e.Values[to][f] - value) / (e.Knots[to] - e.Knots[from])
			}
		}
		b.Pieces = append(b.Pieces, p)
	}
	for k := range len(e.Knots) + 1 {
		add(max(k-1, 0), min(k, last))
	}
	add(last+1, last+1)
	return b
}

// past returns how far x lies beyond a piece's origin, or 0 where the inputs are flat.
func (e Embedding) past(piece int32, x float64) float64 {
	if piece == 0 || int(piece) >= len(e.Knots) {
		return 0
	}
	return x - e.Knots[piece-1]
}

// Bind implements [Term].
func (e Embedding) Bind(table *Table) (Encoder, error) {
	values, err := e.Of.Bind(table.Table, e.Name())
	b := prepare(table, &e.Values[0], e.basis)
	locate := prepare(table, b, b.locator)
	return Encoder{Dense: func(t *Tile, inputs [][]float64) {
		for f := range inputs {
			inputs[f] = t.Scratch()
		}
		pieces, x := t.ScratchCodes(), values(t)
		locate(pieces, x)
		for i, piece := range pieces {
			c, u := b.Pieces[piece].Coefficients, e.past(piece, x[i])
			for f, input := range inputs {
				input[i] = c[2*f] + u*c[2*f+1]
			}
		}
	}}, err
}

// BindRow implements [Term].
func (e Embedding) BindRow(header *Header) func(*Row) error {
	value, b := e.Of.BindRow(header, e.Name()), e.basis()
	return func(row *Row) error {
		x, err := value(row)
		piece := distribution.Piece(b.Breaks, x)
		c, u := b.Pieces[piece].Coefficients, e.past(piece, x)
		for f := range b.Size {
			row.Set(f, c[2*f]+u*c[2*f+1])
		}
		return err
	}
}

// Export implements [Exportable].
func (e Embedding) Export(w *Weights) Effects {
	return Effects{Tensors: []Tensor{{Bases: []Basis{*e.basis()}, Rows: w.Rows}}}
}
