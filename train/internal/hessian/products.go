package hessian

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/optimizers"
)

// products holds the rows' curvature, for an estimate without a matrix.
type products struct {
	curvature kernel.Matrix           // with a column for each of this machine's rows
	memory    *scratch.Array[float64] // of the curvature
	bare      *design.Matrix
	packing   design.Packing
}

func (p *products) of(t *design.Tile) kernel.Matrix { return columnsOf(p.curvature)(t) }

func (p *products) keep(t *design.Tile, d kernel.Matrix) {
	for k := range d.Rows {
		copy(p.of(t).Row(k), d.Row(k))
	}
}

// A structure factors the last estimate exactly without forming it, and returns its Precondition.
type structure func() (func(diagonal []float64, free []bool) (optimizers.Operator, error), error)

// cheapestStructure returns one and its cost in passes, which is +Inf if there is none.
func (e *Estimator) cheapestStructure(allFree bool) (structure, float64) {
	if e.Approximate != nil && e.dearest < stalePasses {
		return e.approximate, approximatePasses
	}
	byLevels, byRows := e.levelsCost(), e.rowSpaceCost(allFree)
	if byRows < byLevels {
		return e.factorRowSpace, byRows
	}
	return e.factorLevels, byLevels
}

// asProducts estimates a block by its products. exact, unless it is nil, preconditions them.
func (e *Estimator) asProducts(h *optimizers.Hessian, b block, exact structure) (err error) {
	used := e.allRows(e.cautiousAt(e.theta, e.caution))
	switch {
	case exact == nil && e.Quantises():
		h.Times, err = e.quantisedTimes()
		used.curvature = e.curvature
	case e.Outputs == 1 || e.Outputs*e.X.Count <= e.SpareValues():
		if err = e.keepCurvature(); err == nil {
			used, err = e.pack(b)
		}
	}
	if err != nil {
		return err
	}
	if h.Times == nil {
		times, passes := used.operator(used.X, used.curvature), used.passOperations()/e.passOperations()
		h.Times = func(dst, v []float64) error { e.spend(passes); return times(dst, v) }
	}
	narrower := used.Size() < e.Size()
	if h.Diagonal, err = e.precondition(used, exact == nil && !narrower); err != nil {
		return err
	}
	h.Precondition = e.preconditioner.inverse
	if exact != nil {
		h.Precondition, err = exact()
	} else if narrower {
		e.narrowTo(h, b)
	}
	return err
}

// allRows makes the last estimate one on all the rows.
func (e *Estimator) allRows(curvature rowCurvature) part {
	e.rows, e.every, e.curvature = e.X, 1, curvature
	return part{e.Model, curvature, e.MayShift}
}

// makeRoom has the last estimate read its rows' curvature from memory, which is yet to be filled.
func (e *Estimator) makeRoom() error {
	if e.products == nil {
		memory, err := design.PerRow[float64](e.X.Rows(), e.Outputs)
		if err != nil {
			return err
		}
		rows := e.X.Rows().Table.Rows()
		curvature := kernel.Matrix{Data: memory.Values, Rows: e.Outputs, Cols: rows, Stride: rows}
		e.products = &products{curvature: curvature, memory: memory, bare: e.X.Bare()}
	}
	e.curvature = e.products.of
	return nil
}

// keepCurvature saves each product the pass that finds it.
func (e *Estimator) keepCurvature() error {
	curvature := e.curvature
	if err := e.makeRoom(); err != nil {
		return err
	}
	return e.X.Each(e.PassCost(), func(t *design.Tile) { e.products.keep(t, curvature(t)) })
}

// Quantises reports whether products can use a 16-bit copy of the inputs, which makes them
// several times faster. The ridge must be well above that rounding.
func (e *Estimator) Quantises() bool {
	const inputsPerOutput, ridge = 32, 1e-6
	return !e.refined && e.X.CanCoarsen() && e.Spread == nil && e.X.Intercept() && !e.Penalty.HasL1() &&
		e.WeakestRidge() >= ridge && e.Outputs*inputsPerOutput <= e.X.Inputs()
}

func (e *Estimator) quantisedTimes() (optimizers.Operator, error) {
	if err := e.makeRoom(); err != nil {
		return nil, err
	}
	p := e.products
	inputs, err := e.X.Coarse()
	if err != nil {
		return nil, err
	}
	totals := make([]float64, e.Outputs)
	keep := func(t *design.Tile, z kernel.Matrix, sums []float64) {
		t.AddOffset(z)
		d := e.curvatureAt(t, z)
		p.keep(t, d)
		own := ownWeights(t, d)
		for k := range sums {
			sums[k] += kernel.Sum(own.Row(k))
		}
	}
	if e.usesScores() {
		err = inputs.Scores(totals, e.theta, keep)
	} else {
		err = p.bare.Sum(totals, 20, func(t *design.Tile, sums []float64) { keep(t, t.ScratchScores(1), sums) })
	}
	if err != nil {
		return nil, err
	}
	return func(dst, v []float64) error {
		e.spend(design.CoarseCost)
		err := inputs.GramTimes(dst, v, p.curvature, applyCurvature)
		e.Penalty.AddTimes(dst, v)
		return err
	}, e.dropFlatRows(inputs, totals)
}

// dropFlatRows zeroes the curvatures that add little beside the ridge, and also beside their
// mean, as the intercept has no ridge. Products pass over those.
func (e *Estimator) dropFlatRows(inputs design.Coarse, totals []float64) error {
	const share = 0.02
	ridge := e.WeakestRidge() * e.X.Weight
	return e.products.bare.Each(100*float64(e.Outputs), func(t *design.Tile) {
		d := e.products.of(t)
		for i, weight := range t.Weight {
			beside := ridge / (weight * inputs.Square(t, i))
			for k, total := range totals {
				if v := &d.Data[k*d.Stride+i]; !(weight > 0 && *v > share*min(beside, total/e.X.Weight)) {
					*v = 0
				}
			}
			if d.Rows > 1 {
				normalise(d, i)
			}
		}
	})
}

// normalise makes the probabilities that are left in column i add up to 1. One alone curves nothing.
func normalise(d kernel.Matrix, i int) {
	total, largest := 0.0, 0.0
	for k := range d.Rows {
		v := d.Data[k*d.Stride+i]
		total, largest = total+v, max(largest, v)
	}
	if total == largest {
		total = math.Inf(1)
	}
	for k := range d.Rows {
		d.Data[k*d.Stride+i] /= total
	}
}
