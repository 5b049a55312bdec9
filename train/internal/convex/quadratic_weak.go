package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/model"
)

// A Gram matrix squares the condition number, and so loses the columns that the others all
// but explain. Those are taken out of its factor and orthogonalised on the data itself,
// twice over, which is a block Gram-Schmidt QR of just the columns that need one.

// These are shares of a column's squared length that the others leave unexplained.
const (
	weakPivot      = 1e-9  // below which the Gram matrix is not trusted
	dependentPivot = 1e-22 // below which a column is a combination of the others, to rounding
)

// weak holds a direction for each weak column: the column less its fit to the strong ones.
type weak struct {
	inputs     []int
	directions kernel.Matrix // a row for each parameter, and a column for each weak one
	factor     *linalg.Cholesky
	scratch    []float64
}

// orthogonalise finds the weak directions of the whole Hessian, whose diagonal is given.
func (q *quadratic) orthogonalise(theta, diagonal []float64) (*weak, error) {
	inputs := q.factor.Dependent()
	size, count := q.size(), len(inputs)
	w := &weak{inputs: inputs, directions: kernel.NewMatrix(size, count), scratch: make([]float64, count)}
	for a, j := range inputs {
		w.directions.Row(j)[a] = 1
	}
	var inner kernel.Matrix
	for range 2 {
		products, gram, err := q.measure(w.directions, theta)
		if err != nil {
			return nil, err
		}
		fits, column := kernel.NewMatrix(size, count), make([]float64, size)
		for a := range count {
			for j := range column {
				column[j] = -products.Row(j)[a]
			}
			q.factor.Solve(column, column)
			for j, v := range column {
				fits.Row(j)[a] = v
			}
		}
		kernel.Axpy(w.directions.Data, 1, fits.Data)
		kernel.AddTMul(gram, products, fits)
		inner = gram
	}
	for a, j := range inputs {
		if inner.Row(a)[a] <= dependentPivot*diagonal[j] {
			inner.Row(a)[a] = 0
		}
	}
	w.factor = linalg.Factor(q.X.Rows().Pool, inner, dependentPivot/weakPivot)
	return w, nil
}

// measure returns H·v and vᵀ·H·v, both through X·v so that nothing cancels afterwards.
func (q *quadratic) measure(v kernel.Matrix, theta []float64) (products, gram kernel.Matrix, err error) {
	if q.Outputs > 1 {
		return q.measureCoupled(v, theta)
	}
	both := kernel.NewMatrix(v.Rows+v.Cols, v.Cols)
	err = q.rows.Mean(both.Data, q.passCost()*float64(v.Cols), func(t *design.Tile, sums []float64) {
		along, bent, d := t.ScratchScores(v.Cols), t.ScratchScores(v.Cols), q.curvature(t, theta).Row(0)
		t.Mul(along, v.Data)
		kernel.Mul(d, d, t.Weight)
		for a := range v.Cols {
			kernel.Mul(bent.Row(a), along.Row(a), d)
		}
		t.AddMulT(sums, bent)
		kernel.AddMulT(kernel.Matrix{Data: sums[len(v.Data):], Rows: v.Cols, Cols: v.Cols, Stride: v.Cols}, along, bent)
	})
	products, gram = both.Slice(0, v.Rows, 0, v.Cols), both.Slice(v.Rows, both.Rows, 0, v.Cols)
	ridge := kernel.NewMatrix(v.Rows, v.Cols)
	for j, l2 := range q.L2 {
		kernel.Scale(ridge.Row(j), l2, v.Row(j))
		kernel.Axpy(products.Row(j), 1, ridge.Row(j))
	}
	kernel.AddTMul(gram, v, ridge)
	return products, gram, err
}

// measureCoupled takes a pass for each direction, as one has a score for each output already.
func (q *quadratic) measureCoupled(v kernel.Matrix, theta []float64) (products, gram kernel.Matrix, err error) {
	products, gram = kernel.NewMatrix(v.Rows, v.Cols), kernel.NewMatrix(v.Cols, v.Cols)
	direction, product := make([]float64, v.Rows), make([]float64, v.Rows)
	for a := 0; a < v.Cols && err == nil; a++ {
		for i := range direction {
			direction[i] = v.Row(i)[a]
		}
		err = q.hessianTimes(product, q.rows, theta, direction)
		for j, shift := range q.shifts {
			first := j * q.Outputs
			pinned := shift * kernel.Sum(direction[first:][:q.Outputs])
			for i := first; i < first+q.Outputs; i++ {
				products.Row(i)[a] = product[i] + pinned
			}
		}
	}
	kernel.AddTMul(gram, v, products)
	return products, gram, err
}

// project keeps v's part of the solution along the weak directions, for addTo.
func (w *weak) project(v []float64) {
	clear(w.scratch)
	for j, x := range v {
		kernel.Axpy(w.scratch, x, w.directions.Row(j))
	}
	w.factor.Solve(w.scratch, w.scratch)
}

func (w *weak) addTo(dst []float64) {
	for j := range dst {
		dst[j] += kernel.Dot(w.directions.Row(j), w.scratch)
	}
}

// dependent returns the number of parameters that the Hessian cannot determine.
func (q *quadratic) dependent() int {
	switch {
	case q.factor == nil: // it is rough, or not yet taken
		return 0
	case q.weak != nil:
		return len(q.weak.factor.Dependent())
	}
	return len(q.factor.Dependent())
}

// A Dependence is a set of inputs of which one is a combination of the others.
type Dependence struct {
	Inputs []int
	// Redundant is the one that auto leaves at zero.
	Redundant int
}

// dependences lists the combinations of unpenalised inputs that are zero in every row.
func (q *quadratic) dependences() ([]Dependence, error) {
	if q.dependent() == 0 {
		return nil, nil
	}
	if !q.constant() || q.every > 1 {
		return q.plainDependences()
	}
	var found []Dependence
	for _, a := range q.weak.factor.Dependent() {
		d := Dependence{Redundant: q.weak.inputs[a]}
		for j := range q.size() {
			if math.Abs(q.weak.directions.Row(j)[a])*q.spread(j) > 1e-6*q.spread(d.Redundant) {
				d.Inputs = append(d.Inputs, j)
			}
		}
		found = append(found, d)
	}
	return found, nil
}

// plainDependences finds the dependences from the inputs alone, whatever the loss.
func (p *Problem) plainDependences() ([]Dependence, error) {
	plain := *p
	plain.Loss, plain.Outputs = model.Squared{}, 1
	q := newQuadratic(&plain)
	if q.every = 1; !q.whole() {
		return nil, nil
	}
	if err := q.refresh(make([]float64, plain.size())); err != nil || q.weak == nil {
		return nil, err
	}
	return q.dependences()
}
