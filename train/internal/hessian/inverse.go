package hessian

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// An Optimum is a model at the minimum of its smooth objective.
type Optimum struct {
	Model
	Theta []float64
	// Whole is the factor of its Hessian, if the solver made one.
	Whole *Factor
}

// An Inverse is that of the total loss's Hessian, among the inputs that it keeps.
type Inverse struct {
	// Inputs are all of the model's, unless they are too many. The largest category's levels are then
	// absorbed: each other input stands for itself less its mean in the row's level, which changes
	// nothing about its coefficient (Frisch and Waugh 1933).
	Inputs []int
	// Outputs are all but the base class, whose parameters are held at zero.
	Outputs []int
	// Root·Rootᵀ is the inverse. Its rows are those of the Inputs for each of the Outputs in turn.
	Root kernel.Matrix
	// Rank counts the parameters that the rows determine, with those absorbed.
	Rank int
	// Dependences are among the rows of Root.
	Dependences []Dependence
	// Collinear says that a Gram matrix of the inputs would lose their digits.
	Collinear bool

	// The absorbed levels begin at the input FirstLevel. Each has a row of Means, and the total of
	// its rows' weighted curvature.
	FirstLevel int
	Means      kernel.Matrix
	Totals     []float64
}

// Inverse returns nil if the Hessian is too large. Several outputs are set against the class base.
func (o *Optimum) Inverse(base int) (inverse *Inverse, err error) {
	most := o.X.Squarable(MostFactored / 2)
	_, levels := o.X.LargestFactor()
	switch others := o.X.Inputs() - levels; {
	case o.Size() <= most && o.Outputs == 1:
		inverse, err = o.invertWhole()
	case o.Size() <= most:
		inverse, err = o.invertAgainst(base)
	case o.Outputs == 1 && others <= most && levels*others <= min(o.X.Room()/32, 4*MostFactored*MostFactored):
		inverse, err = o.invertAbsorbing()
	}
	if inverse == nil || err != nil {
		return nil, err
	}
	kernel.Scale(inverse.Root.Data, 1/math.Sqrt(o.X.Weight), inverse.Root.Data)
	inverse.Rank += inverse.Root.Rows - len(inverse.Dependences)
	return inverse, nil
}

func (o *Optimum) invertWhole() (_ *Inverse, err error) {
	f := o.Whole
	if f == nil {
		if f, err = o.Factor(o.Theta); err != nil {
			return nil, err
		}
	}
	root, solved := f.cholesky.InverseRoot(), make([]float64, len(f.collinear))
	for j := range root.Rows {
		f.among.Forward(solved, f.directions.Row(j))
		for a, column := range f.collinear {
			root.Row(j)[column] = solved[a]
		}
	}
	return &Inverse{Inputs: o.Inputs(nil), Outputs: []int{0}, Root: root, Dependences: f.Dependences(), Collinear: f.collinear != nil}, nil
}

func (o *Optimum) invertAgainst(base int) (*Inverse, error) {
	inverse := &Inverse{Inputs: o.Inputs(nil)}
	whole, err := o.gram(o.X, o.wholeBlock(), o.at(o.Theta), nil)
	linalg.MirrorUp(whole)
	var parameters []int
	for k := range o.Outputs {
		if k == base {
			continue
		}
		inverse.Outputs = append(inverse.Outputs, k)
		for j := range inverse.Inputs {
			parameters = append(parameters, j*o.Outputs+k)
		}
	}
	h := kernel.NewMatrix(len(parameters), len(parameters))
	for a, parameter := range parameters {
		copy(h.Row(a), gather(whole.Row(parameter), parameters))
	}
	inverse.Root, inverse.Dependences = o.invert(h)
	return inverse, err
}

func (o *Optimum) invertAbsorbing() (*Inverse, error) {
	s, err := o.splitByLevels(o.at(o.Theta))
	if err != nil {
		return nil, err
	}
	scales, means, complement := s.eliminate(s.own)
	inverse := &Inverse{Inputs: s.others.Inputs, Outputs: []int{0}, FirstLevel: s.first, Means: means, Totals: make([]float64, s.levels)}
	for l, scale := range scales {
		kernel.Scale(means.Row(l), scale, means.Row(l))
		if scale > 0 {
			inverse.Totals[l], inverse.Rank = s.own(l)*o.X.Weight, inverse.Rank+1
		}
	}
	// Rounding is all that is left of a column that the levels explain, and must not pass for more.
	const rounding = 1e-10
	for j := range complement.Rows {
		if j > 0 || !o.X.Intercept() { // of which only the base level's few rows are left
			complement.Row(j)[j] -= rounding * s.g.Row(j)[j]
		}
	}
	inverse.Root, inverse.Dependences = o.invert(complement)
	return inverse, nil
}

// invert takes over a matrix with both its triangles.
func (o *Optimum) invert(h kernel.Matrix) (root kernel.Matrix, dependences []Dependence) {
	lengths, fit := make([]float64, h.Rows), make([]float64, h.Rows)
	for j := range lengths {
		lengths[j] = math.Sqrt(max(0, h.Row(j)[j]))
	}
	factor := linalg.Factor(o.X.Rows().Pool, h, collinearPivot)
	for _, redundant := range factor.Dependent() {
		for j := range redundant {
			fit[j] = h.Row(j)[redundant]
		}
		factor.Forward(fit, fit)
		clear(fit[redundant:])
		factor.Backward(fit, fit)
		d := Dependence{Redundant: redundant}
		for j := range redundant {
			if math.Abs(fit[j])*lengths[j] > 1e-4*lengths[redundant] && lengths[redundant] > 0 {
				d.Inputs = append(d.Inputs, j)
			}
		}
		d.Inputs = append(d.Inputs, redundant)
		dependences = append(dependences, d)
	}
	return factor.InverseRoot(), dependences
}
