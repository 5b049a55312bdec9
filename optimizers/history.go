package optimizers

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A pair is a change s in x and the change y in the gradient that came with it.
type pair struct {
	s, y []float64
	sy   float64 // s·y

	rho, alpha float64 // scratch for solve
}

// history is L-BFGS's estimate of the inverse Hessian.
type history struct {
	pairs        []pair    // newest first
	count        int       // how many are in use
	free         []float64 // if not nil, the estimate covers only the coordinates marked 1
	precondition Operator

	masked, product []float64 // scratch
}

func newHistory(r *Run, memory int) *history {
	h := &history{pairs: make([]pair, memory), precondition: r.problem.Precondition, masked: r.vector(), product: r.vector()}
	for i := range h.pairs {
		h.pairs[i] = pair{s: r.vector(), y: r.vector()}
	}
	return h
}

// exchange keeps s and y, unless f did not curve upward, and returns two vectors
// that it no longer needs.
func (h *history) exchange(s, y []float64) (_, _ []float64) {
	sy := kernel.Dot(s, y)
	if !(sy > 0 && kernel.Finite(1/sy)) {
		return s, y
	}
	oldest := h.pairs[len(h.pairs)-1]
	copy(h.pairs[1:], h.pairs)
	h.pairs[0] = pair{s: s, y: y, sy: sy}
	h.count = min(h.count+1, len(h.pairs))
	return oldest.s, oldest.y
}

// gradientStep returns the step that suits the newest pair, or 0 if there is none.
func (h *history) gradientStep() float64 {
	if h.count == 0 {
		return 0
	}
	length := norm2(h.pairs[0].y)
	return h.pairs[0].sy / length / length
}

// solve multiplies v by the estimate, with the two-loop recursion.
func (h *history) solve(v []float64) error {
	pairs := h.pairs[:h.count]
	h.restrict(v, v)
	for i := range pairs {
		p := &pairs[i]
		p.rho = h.inverseCurvature(p)
		p.alpha = p.rho * kernel.Dot(p.s, v)
		kernel.Axpy(v, -p.alpha, h.restrict(h.masked, p.y))
	}
	if err := h.solveInitial(v); err != nil {
		return err
	}
	for i := len(pairs) - 1; i >= 0; i-- {
		p := &pairs[i]
		kernel.Axpy(v, p.alpha-p.rho*kernel.Dot(p.y, v), h.restrict(h.masked, p.s))
	}
	return nil
}

// inverseCurvature returns 1/s·y over the free coordinates. It is 0, which drops
// the pair, if they hold next to none of its curvature.
func (h *history) inverseCurvature(p *pair) float64 {
	if h.free == nil {
		return 1 / p.sy
	}
	if sy := kernel.Dot(p.s, h.restrict(h.masked, p.y)); sy > math.Sqrt(epsilon)*p.sy {
		return 1 / sy
	}
	return 0
}

// solveInitial multiplies v by the preconditioner, scaled to fit the newest pair.
func (h *history) solveInitial(v []float64) error {
	scale := 1.0
	if newest := &h.pairs[0]; h.count > 0 {
		y, sy := newest.y, newest.sy
		if newest.rho > 0 {
			y, sy = h.restrict(h.masked, y), 1/newest.rho
		}
		my, err := h.preconditioned(y)
		if err != nil {
			return err
		}
		scale = sy / kernel.Dot(y, my)
	}
	mv, err := h.preconditioned(v)
	kernel.Scale(v, scale, mv)
	h.restrict(v, v)
	return err
}

// restrict returns v with only its free coordinates, in dst unless all are free.
func (h *history) restrict(dst, v []float64) []float64 {
	if h.free == nil {
		return v
	}
	kernel.Mul(dst, h.free, v)
	return dst
}

// preconditioned returns the preconditioner times v, or v if there is none.
func (h *history) preconditioned(v []float64) ([]float64, error) {
	if h.precondition == nil {
		return v, nil
	}
	return h.product, h.precondition(h.product, v)
}

func (h *history) state(s *State) {
	s.Ints(&h.count)
	for i := range h.pairs {
		s.Vectors(h.pairs[i].s, h.pairs[i].y)
		s.Floats(&h.pairs[i].sy)
	}
}
