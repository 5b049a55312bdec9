package convex

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A Penalty multiplies a problem's L1 and L2.
type Penalty struct{ L1, L2 float64 }

// scaled returns the problem with its penalties multiplied.
func (p Problem) scaled(penalty Penalty) Problem {
	p.L1, p.L2 = slices.Clone(p.L1), slices.Clone(p.L2)
	kernel.Scale(p.L1, penalty.L1, p.L1)
	kernel.Scale(p.L2, penalty.L2, p.L2)
	return p
}

// pathTol is the accuracy of a fit that is only to be compared with its neighbours.
const pathTol = 3e-3

// A walker returns the solution for the i-th penalty of a path. It is asked in order, and
// may reuse what it returned.
type walker func(i int) ([]float64, error)

// Path solves p roughly for each penalty, which should fall, and shows visit each solution.
func Path(p Problem, penalties []Penalty, visit func(i int, theta []float64) error) error {
	defer p.X.DropCoarse()
	next, err := newWalker(p, penalties)
	for i := 0; i < len(penalties) && err == nil; i++ {
		var theta []float64
		if theta, err = next(i); err == nil {
			err = visit(i, theta)
		}
	}
	return err
}

func newWalker(p Problem, penalties []Penalty) (walker, error) {
	if p.byClass() {
		return walkEachClass(p, penalties)
	}
	o, err := newObjective(p)
	if err != nil {
		return nil, err
	}
	if first := p.scaled(penalties[0]); first.suitsShifts() {
		return o.walkRidge(penalties)
	}
	w, err := o.newWalk(penalties)
	return w.next, err
}
