package optimizers

import "github.com/descent/descent/internal/kernel"

// A pair is a change s in x and the change y in the gradient that came with it.
type pair struct {
	s, y  []float64
	sy    float64 // s·y
	alpha float64 // scratch for solve
}

// history is L-BFGS's estimate of the inverse Hessian.
type history struct {
	pairs        []pair // newest first
	count        int    // how many are in use
	precondition Operator
	scratch      []float64
}

func newHistory(r *Run, memory int) *history {
	h := &history{pairs: make([]pair, memory), precondition: r.problem.Precondition, scratch: r.vector()}
	for i := range h.pairs {
		h.pairs[i] = pair{s: r.vector(), y: r.vector()}
	}
	return h
}

// add records a move, unless f did not curve upward along it.
func (h *history) add(move, gradBefore, gradAfter []float64) {
	kernel.Sub(h.scratch, gradAfter, gradBefore)
	sy := kernel.Dot(move, h.scratch)
	if !(sy > -epsilon*kernel.Dot(move, gradBefore) && finite(1/sy)) {
		return
	}
	oldest := h.pairs[len(h.pairs)-1]
	copy(h.pairs[1:], h.pairs)
	copy(oldest.s, move)
	h.pairs[0], h.scratch = pair{s: oldest.s, y: h.scratch, sy: sy}, oldest.y
	h.count = min(h.count+1, len(h.pairs))
}

// solve multiplies v by the estimate, with the two-loop recursion.
func (h *history) solve(v []float64) error {
	pairs := h.pairs[:h.count]
	for i := range pairs {
		p := &pairs[i]
		p.alpha = kernel.Dot(p.s, v) / p.sy
		kernel.Axpy(v, -p.alpha, p.y)
	}
	if err := h.solveInitial(v); err != nil {
		return err
	}
	for i := len(pairs) - 1; i >= 0; i-- {
		p := &pairs[i]
		kernel.Axpy(v, p.alpha-kernel.Dot(p.y, v)/p.sy, p.s)
	}
	return nil
}

// solveInitial multiplies v by the preconditioner, scaled to fit the newest pair.
func (h *history) solveInitial(v []float64) error {
	scale := 1.0
	if newest := h.pairs[0]; h.count > 0 {
		my, err := h.preconditioned(newest.y)
		if err != nil {
			return err
		}
		scale = newest.sy / kernel.Dot(newest.y, my)
	}
	mv, err := h.preconditioned(v)
	kernel.Scale(v, scale, mv)
	return err
}

// preconditioned returns the preconditioner times v, in scratch, or v if there is none.
func (h *history) preconditioned(v []float64) ([]float64, error) {
	if h.precondition == nil {
		return v, nil
	}
	return h.scratch, h.precondition(h.scratch, v)
}

func (h *history) state(s *State) {
	s.Ints(&h.count)
	for i := range h.pairs {
		s.Vectors(h.pairs[i].s, h.pairs[i].y)
		s.Floats(&h.pairs[i].sy)
	}
}
