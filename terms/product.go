package terms

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
)

// MaxInputs is the most inputs that a model may have.
const MaxInputs = 20_000_000

// mostDense is how many inputs a product of quantities may have and still be standardised.
const mostDense = 256

// A Product has an input for each way of choosing one function from each of its variables, which
// is their product. The last variable's function changes fastest. With one variable it is a
// transform, a polynomial, bins or a curve; with more, an interaction or a surface.
type Product struct {
	Title     string     `json:"name"`
	Variables []Variable `json:"variables"`
	// Shrunk gives the term [Prior]s, which one with a spline has anyway. ByLevel gives it one for
	// each level of its first variable.
	Shrunk  bool `json:"shrunk,omitempty"`
	ByLevel bool `json:"by_level,omitempty"`

	// Means and Deviations are those of the dense inputs, baselines included.
	Means      []float64 `json:"means,omitempty"`
	Deviations []float64 `json:"deviations,omitempty"`
}

func init() { Register(Product{}) }

// Kind implements [Term].
func (Product) Kind() string { return "product" }

// Name implements [Term].
func (p Product) Name() string { return p.Title }

// Columns implements [Term].
func (p Product) Columns() (columns []datasets.Column) {
	for j := range p.Variables {
		columns = append(columns, p.Variables[j].columns()...)
	}
	return columns
}

// Learn implements [Term].
func (p Product) Learn(rows *Training) (_ Term, err error) {
	p.Variables, p.Means, p.Deviations = slices.Clone(p.Variables), nil, nil
	for j, v := range p.Variables {
		v.Baseline = false
		if p.Variables[j], err = v.learn(rows); err != nil {
			return nil, err
		}
	}
	if size := p.fullSize(); size > MaxInputs {
		return nil, fmt.Errorf("%s: the term %q would have %.0f parameters, and the limit is %d", rows.Name(), p.Title, size, MaxInputs)
	}
	if !p.dense() {
		return p, nil
	}
	encoder, err := p.Bind(rows.Table)
	if err != nil {
		return nil, err
	}
	spreads, err := rows.spreadsOf(p.Title, p.Size().Dense, encoder.Dense)
	for _, s := range spreads {
		p.Means, p.Deviations = append(p.Means, s.Mean), append(p.Deviations, s.Deviation)
	}
	return p, err
}

// fullSize counts the inputs as if there were no baselines, and cannot overflow.
func (p Product) fullSize() float64 {
	size := 1.0
	for j := range p.Variables {
		size *= float64(p.Variables[j].expansion().size())
	}
	return size
}

func (p Product) dense() bool {
	return !p.shrunk() && slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Powers != nil }) && p.fullSize() <= mostDense
}

func (p Product) shrunk() bool {
	return p.Shrunk || slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Spline != nil })
}

// Check implements [Term].
func (p Product) Check() error {
	for j := range p.Variables {
		if err := p.Variables[j].check(); err != nil {
			return err
		}
	}
	if len(p.Variables) == 0 || p.fullSize() > MaxInputs || p.ByLevel && !p.Variables[0].HasLevels() {
		return errors.New("it has no variables or too many inputs, or is by the levels of a quantity")
	}
	if size := int(p.fullSize()); p.dense() && (len(p.Means) != size || len(p.Deviations) != size) {
		return errors.New("it needs a mean and a deviation for each input")
	}
	return nil
}

// withBaselines is the product's part of [Schema.SetBaselines]. As in R, the first levels of any
// term stand in for a missing intercept.
func (p Product) withBaselines(hasConstant, penalised bool) (_ Term, constant bool) {
	p.Variables = slices.Clone(p.Variables)
	for j := range p.Variables {
		if v := &p.Variables[j]; v.HasLevels() && !p.shrunk() {
			v.Baseline, hasConstant = v.Contrast && hasConstant && !penalised, true
		}
	}
	return p, hasConstant
}

// Size implements [Term].
func (p Product) Size() Size {
	size := 1
	for j := range p.Variables {
		size *= p.Variables[j].size()
	}
	switch {
	case p.dense():
		return Size{Dense: size}
	case len(p.Variables) == 1 && p.Variables[0].HasLevels():
		return Size{Levels: size}
	}
	return Size{Sparse: size}
}

// Input implements [Term].
func (p Product) Input(i int) Input {
	names, full, stride := make([]string, len(p.Variables)), 0, 1
	mean := 1.0 // as if the variables were independent
	for j, rest := len(names)-1, i; j >= 0; j-- {
		v := &p.Variables[j]
		function := rest % v.size()
		names[j], rest = v.Name+v.label(function), rest/v.size()
		full, stride = full+stride*(function+v.skipped()), stride*v.expansion().size()
		if means := v.means(); function+v.skipped() < len(means) {
			mean *= means[function+v.skipped()]
		} else {
			mean = 0 // of powers, or of a spline's gaps
		}
	}
	input := Input{Name: strings.Join(names, ":"), Mean: mean}
	if p.shrunk() && input.Name != p.Title && !strings.HasPrefix(input.Name, p.Title+"=") {
		input.Name = p.Title + "[" + input.Name + "]"
	}
	if size := p.Size(); size.Dense > 0 {
		input.Mean, input.Deviation, input.Numeric = p.Means[full], p.Deviations[full], true
	} else if size.Levels > 0 {
		input.Deviation = math.Sqrt(mean * (1 - mean))
	}
	return input
}

func (p Product) bases() []Basis {
	bases := make([]Basis, len(p.Variables))
	for j := range bases {
		bases[j] = p.Variables[j].basis()
	}
	return bases
}

// Bind implements [Term].
func (p Product) Bind(table *Table) (e Encoder, err error) {
	if v := &p.Variables[0]; len(p.Variables) == 1 && v.Category != nil {
		return v.Category.WithBaseline(v.Baseline).Bind(table)
	}
	bases, locators := prepare(table, &p.Variables[0], p.bases), make([]func(*Tile) ([]int32, []float64), len(p.Variables))
	for j := range locators {
		if locators[j], err = p.Variables[j].bind(table, &bases[j], &e); err != nil {
			return Encoder{}, err
		}
	}
	if p.dense() && !slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Powers == nil }) {
		return p.bindPowers(table)
	}
	entries := func(t *Tile, product *Sparse) Sparse {
		pieces, x := locators[0](t)
		bases[0].write(product, bases[0].sparing(pieces, t.Weight), x)
		for j := 1; j < len(bases); j++ {
			factor, next := t.ScratchSparse(), t.ScratchSparse()
			pieces, x = locators[j](t)
			bases[j].write(factor, bases[j].sparing(pieces, t.Weight), x)
			cross(next, product, factor, int32(bases[j].Size))
			product = next
		}
		return *product
	}
	switch size := p.Size(); {
	case size.Dense > 0:
		e.Dense = func(t *Tile, inputs [][]float64) { scatter(inputs, t, entries(t, t.ScratchSparse())) }
	case size.Levels > 0:
		codes := func(t *Tile) []int32 { pieces, _ := locators[0](t); return pieces }
		e.Factor = &Factor{Codes: codes, Level: levelsOf(bases[0].Pieces), Shares: p.Variables[0].shares()[p.Variables[0].skipped():]}
	default:
		e.Sparse = entries
	}
	return e, nil
}

// bindPowers is Bind for variables that are all [Powers], whose inputs are products of whole columns.
func (p Product) bindPowers(table *Table) (_ Encoder, err error) {
	values := make([]func(*Tile) []float64, len(p.Variables))
	for j := 0; j < len(values) && err == nil; j++ {
		values[j], err = p.Variables[j].Of.Bind(table.Table, p.Variables[j].Name)
	}
	return Encoder{Dense: func(t *Tile, inputs [][]float64) {
		size := 0 // of the product so far
		for j, v := range slices.Backward(p.Variables) {
			x, functions := values[j](t), v.Powers.size()
			for f := functions - 1; f >= 0; f-- { // as the first takes the place of that product
				factor := v.Powers.function(f, x, t)
				if size == 0 {
					inputs[f] = factor
				}
				for a := range size {
					product := t.Scratch()
					kernel.Mul(product, inputs[a], factor)
					inputs[f*size+a] = product
				}
			}
			size = max(size, 1) * functions
		}
	}}, err
}

// scatter spreads compressed rows over dense columns.
func scatter(columns [][]float64, t *Tile, s Sparse) {
	for j := range columns {
		columns[j] = t.Scratch()
		clear(columns[j])
	}
	for i := range t.Rows {
		for e := s.Start[i]; e < s.Start[i+1]; e++ {
			columns[s.Index[e]][i] = s.Value[e]
		}
	}
}

// levelsOf returns a [Factor]'s Level for each piece.
func levelsOf(pieces []Piece) []int32 {
	levels := slices.Repeat([]int32{Baseline}, len(pieces))
	for i, p := range pieces {
		if p.unseen {
			levels[i] = Unseen
		} else if len(p.Functions) > 0 {
			levels[i] = p.Functions[0]
		}
	}
	return levels
}

// BindRow implements [Term].
func (p Product) BindRow(header *Header) func(*Row) error {
	if v := &p.Variables[0]; len(p.Variables) == 1 && v.Category != nil {
		return v.Category.WithBaseline(v.Baseline).BindRow(header)
	}
	bases, locators := p.bases(), make([]func(*Row) (int32, float64, error), len(p.Variables))
	for j := range locators {
		locators[j] = p.Variables[j].bindRow(header, &bases[j])
	}
	size := p.Size()
	return func(row *Row) error {
		product, factor, next := &row.spares[0], &row.spares[1], &row.spares[2]
		product.Start, product.Index, product.Value = append(product.Start[:0], 0, 1), append(product.Index[:0], 0), append(product.Value[:0], 1)
		for j, locate := range locators {
			piece, x, err := locate(row)
			if err != nil {
				return err
			}
			if bases[j].Pieces[piece].unseen && len(bases) == 1 {
				row.SetUnseen()
				return nil
			}
			bases[j].write(factor.Emptied(), []int32{piece}, []float64{x})
			cross(next.Emptied(), product, factor, int32(bases[j].Size))
			product, next = next, product
		}
		for input := range size.Dense {
			row.Set(input, 0) // which takes its centre off
		}
		for e, input := range product.Index {
			kernel.AxpyShort(row.units, product.Value[e], row.weights.Rows[input])
		}
		return nil
	}
}

// Export implements [Exportable].
func (p Product) Export(w *Weights) Effects {
	tensor, shift := Tensor{Bases: p.bases(), Rows: w.Rows}, make([]float64, len(w.Average))
	for input := range p.Size().Dense {
		kernel.Axpy(shift, -w.Centre(input), w.Rows[input])
	}
	if len(w.Rows) == 0 {
		return Effects{}
	}
	for j := range tensor.Bases {
		if v := &p.Variables[j]; v.HasLevels() {
			tensor.addUnseen(j, v.shares()[v.skipped():])
		}
	}
	return Effects{Tensors: []Tensor{tensor}, Shifts: [][]float64{shift}}
}

// addUnseen gives basis j one more function, whose rows are the average of its levels', so that an
// unseen level too has only one.
func (t *Tensor) addUnseen(j int, shares []float64) {
	b, after := &t.Bases[j], 1
	for _, later := range t.Bases[j+1:] {
		after *= later.Size
	}
	var rows [][]float64
	for run := range slices.Chunk(t.Rows, b.Size*after) {
		rows = append(rows, run...)
		for k := range after {
			average := make([]float64, len(run[0]))
			for level, share := range shares {
				kernel.Axpy(average, share, run[level*after+k])
			}
			rows = append(rows, average)
		}
	}
	for i, piece := range b.Pieces {
		if piece.unseen {
			b.Pieces[i] = Piece{Functions: []int32{int32(b.Size)}, Coefficients: []float64{1}}
		}
	}
	t.Rows, b.Size = rows, b.Size+1
}
