package convex

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A trail remembers the last few moves along a smooth path. The next solution lies nearly in
// their span, where the changes in the loss's gradient tell its curvature.
type trail struct {
	theta, grad  []float64 // the last solution, and the loss's gradient there
	moves, bends [][]float64
}

// note takes a solution of p, and the gradient of F there.
func (t *trail) note(p *Problem, theta, grad []float64) {
	const kept = 3
	move, bend := t.theta, t.grad
	t.theta, t.grad = slices.Clone(theta), make([]float64, len(grad))
	p.addRidge(t.grad, theta)
	kernel.Sub(t.grad, grad, t.grad)
	if move == nil {
		return
	}
	kernel.Sub(move, t.theta, move)
	if kernel.Sub(bend, t.grad, bend); kernel.Dot(move, bend) > 0 {
		older := min(len(t.moves), kept-1)
		t.moves, t.bends = slices.Insert(t.moves[:older], 0, move), slices.Insert(t.bends[:older], 0, bend)
	}
}

// predict sets dst to the lowest point of p's quadratic model within that span about the last
// solution, theta. It reports whether that is further away than tol.
func (t *trail) predict(p *Problem, dst, theta []float64, tol float64) bool {
	count := len(t.moves)
	curvature, lengths, v := kernel.NewMatrix(count, count), make([]float64, count), dst // v is scratch, and at last the move
	for a, bend := range t.bends {
		copy(v, bend)
		p.addRidge(v, t.moves[a])
		for b, move := range t.moves[:a+1] {
			curvature.Row(a)[b] = kernel.Dot(move, v)
		}
	}
	copy(v, t.grad)
	p.addRidge(v, theta)
	for a, move := range t.moves {
		lengths[a] = -kernel.Dot(move, v)
	}
	const distinct = 1e-4 // secants of a loss that is not quadratic agree no better
	linalg.Factor(nil, curvature, distinct).Solve(lengths, lengths)
	clear(v)
	for a, move := range t.moves {
		kernel.Axpy(v, lengths[a], move)
	}
	far := p.relative(v, theta) > tol
	kernel.Axpy(dst, 1, theta)
	return far
}
