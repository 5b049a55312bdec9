package optimizers

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// forwardStep balances truncation against rounding in a forward difference: √ε.
const forwardStep = 1.5e-8

// residualFunc presents residuals to the driver as a function and its gradient. It keeps
// the last residuals and the last Jacobian, which the method needs too.
type residualFunc struct {
	Residuals
	run  *Run
	x, r []float64
	last *linearization
}

func (f *residualFunc) sumOfSquares(x []float64) float64 {
	f.x, f.r = slices.Clone(x), make([]float64, f.Count)
	f.Func(f.r, x)
	return kernel.Dot(f.r, f.r)
}

func (f *residualFunc) gradient(grad, x []float64) { copy(grad, f.linearize(x).grad) }

func (f *residualFunc) at(x []float64) []float64 {
	if !slices.Equal(x, f.x) {
		f.run.evaluations++
		f.sumOfSquares(x)
	}
	return f.r
}

// accuracy returns about the relative error of the Jacobian.
func (f *residualFunc) accuracy() float64 {
	switch {
	case f.Jacobian != nil:
		return 1e-14
	case f.run.differencer.precise:
		return 3e-11
	}
	return 1e-8
}

func (f *residualFunc) linearize(x []float64) *linearization {
	if l := f.last; l != nil && slices.Equal(x, l.x) && l.accuracy == f.accuracy() {
		return l
	}
	l := &linearization{x: slices.Clone(x), r: f.at(x), accuracy: f.accuracy(), columns: kernel.NewMatrix(len(x), f.Count)}
	if f.Jacobian == nil {
		f.differenceAll(l)
	} else {
		jac := make([]float64, f.Count*len(x))
		f.Jacobian(jac, x)
		for k, v := range jac {
			l.columns.Row(k % len(x))[k/len(x)] = v
		}
	}
	l.measure(f.Bounds)
	f.last = l
	return l
}

// differenceAll steps each parameter by a share of itself. One that proves too small for its
// step to show in the residuals is stepped again, as if it were larger, up to 1.
func (f *residualFunc) differenceAll(l *linearization) {
	for j, x := range l.x {
		f.difference(l, j, nonzero(math.Abs(x)))
	}
	l.measure(f.Bounds)
	for j, x := range l.x {
		if size := min(1, 0.01*l.magnitude/l.lengths[j]); size > 100*math.Abs(x) && x != 0 {
			f.difference(l, j, size)
		}
	}
}

// difference fills in column j of the Jacobian for a parameter of the given size. Precise
// differences are central. Where that leaves the bounds or the domain, they are one-sided.
func (f *residualFunc) difference(l *linearization, j int, size float64) {
	column := l.columns.Row(j)
	between := func(a, b float64) bool {
		ra, ha := f.shifted(l, j, a*size)
		rb, hb := f.shifted(l, j, b*size)
		kernel.Sub(column, rb, ra)
		kernel.Scale(column, 1/nonzero(hb-ha), column)
		return ha != hb && kernel.AllFinite(column)
	}
	h := differenceStep * size
	inside := f.Bounds.clip(j, l.x[j]-h) == l.x[j]-h && f.Bounds.clip(j, l.x[j]+h) == l.x[j]+h
	if f.run.differencer.precise && inside && between(-differenceStep, differenceStep) {
		return
	}
	if !between(0, forwardStep) {
		between(-forwardStep, 0)
	}
}

// shifted returns the residuals after a step in parameter j, and as much of the step as the bounds allow.
func (f *residualFunc) shifted(l *linearization, j int, h float64) (r []float64, taken float64) {
	x := slices.Clone(l.x)
	x[j] = f.Bounds.clip(j, x[j]+h)
	if x[j] == l.x[j] {
		return l.r, 0
	}
	return f.at(x), x[j] - l.x[j]
}
