package hessian

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// A step takes tens of products, in which only the rows with curvature and the inputs of the working
// set take part. Where those are much less than the table, they are copied together first.

// A part is the model among some rows and inputs, with those rows' curvature.
type part struct {
	*Model
	curvature rowCurvature
	mayShift  func(input int) bool
}

// pack returns the part that a block's products need. It is the whole unless a copy pays and memory allows.
func (e *Estimator) pack(b block) (part, error) {
	const worthwhile = 0.75 // the largest share of the rows
	p, whole := e.products, part{e.Model, e.curvature, e.MayShift}
	curved := func(row int) bool { return e.Outputs > 1 || p.curvature.Data[row] > 0 }
	var counts [2]float64
	err := p.bare.Sum(counts[:], 4, func(t *design.Tile, counts []float64) {
		for i, weight := range t.Weight {
			if weight > 0 && curved(t.First+i) {
				counts[0]++
			}
		}
		counts[1] += float64(t.Rows)
	})
	if e.Penalty.Blocks != nil || e.X.Intercept() && b.Inputs[0] != 0 {
		b = e.wholeBlock()
	}
	narrower, values := len(b.Inputs) < e.X.Inputs(), counts[0]*(e.X.PackedValues(b.Subset)+float64(e.Outputs))
	if err != nil || !narrower && counts[0] > worthwhile*counts[1] || values > float64(e.SpareValues()) {
		return whole, err
	}
	m := *e.Model
	if m.X, err = p.packing.Pack(e.X, b.Subset, curved); err != nil {
		return whole, err
	}
	if narrower {
		m = m.Among(m.X, b.Inputs)
	}
	d := kernel.NewMatrix(e.Outputs, len(p.packing.Rows))
	for k := range d.Rows {
		from, to := p.curvature.Row(k), d.Row(k)
		for i, row := range p.packing.Rows {
			to[i] = from[row]
		}
	}
	return part{&m, columnsOf(d), func(j int) bool { return e.MayShift(b.Inputs[j]) }}, nil
}

// columnsOf reads a curvature that has a column for each row.
func columnsOf(d kernel.Matrix) rowCurvature {
	return func(t *design.Tile) kernel.Matrix { return d.Slice(0, d.Rows, t.First, t.First+t.Rows) }
}

// Among returns the model of x, which has only some of m's inputs. Its penalty must be separable.
func (m Model) Among(x *design.Matrix, inputs []int) Model {
	m.X, m.Penalty.L1, m.Penalty.L2 = x, gather(m.Penalty.L1, inputs), gather(m.Penalty.L2, inputs)
	if m.Penalty.Fixed != nil {
		m.Penalty.Fixed = gather(m.Penalty.Fixed, inputs)
	}
	if m.Spread != nil {
		m.Spread = gather(m.Spread, inputs)
	}
	return m
}

// narrowTo makes an estimate among all the parameters of a block's inputs one among the block's own.
func (e *Estimator) narrowTo(h *optimizers.Hessian, b block) {
	size, places := len(b.Inputs)*e.Outputs, e.placesIn(b)
	e.restrict(h, b.parameters, places, size)
	h.Diagonal = gather(h.Diagonal, places)
	precondition := h.Precondition
	h.Precondition = func(diagonal []float64, free []bool) (optimizers.Operator, error) {
		if diagonal != nil {
			diagonal = scatter(diagonal, places, size)
		}
		inverse, err := precondition(diagonal, scatter(free, places, size))
		return among(inverse, places, size), err
	}
}

// placesIn returns where a block's parameters are among all those of its inputs.
func (m *Model) placesIn(b block) []int {
	places, column := make([]int, len(b.parameters)), 0
	for a, i := range b.parameters {
		for b.Inputs[column] < i/m.Outputs {
			column++
		}
		places[a] = column*m.Outputs + i%m.Outputs
	}
	return places
}

// among returns an operator's rows and columns at some of its places.
func among(whole optimizers.Operator, places []int, size int) optimizers.Operator {
	if len(places) == size {
		return whole
	}
	var from, to []float64
	return func(dst, v []float64) error {
		if from == nil {
			from, to = make([]float64, size), make([]float64, size)
		}
		for a, place := range places {
			from[place] = v[a]
		}
		err := whole(to, from)
		for a, place := range places {
			dst[a] = to[place]
		}
		return err
	}
}
