// Package path solves a linear model roughly along falling penalties, for tuning them.
package path

import (
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/glm"
)

// A Penalty multiplies a problem's L1 and L2.
type Penalty struct{ L1, L2 float64 }

// A solver returns the solution at each penalty of a path in turn. It may reuse what it returned.
type solver interface {
	Solve(l1, l2 float64) ([]float64, error)
}

// A Walk solves a problem at each of some falling penalties in turn.
type Walk struct {
	penalties []Penalty
	solvers   []solver  // one for each class that is fitted against the rest
	theta     []float64 // the last solution
	solved    int
}

// NewWalk starts before the first penalty.
func NewWalk(p glm.Problem, penalties []Penalty) (*Walk, error) {
	w := &Walk{penalties: penalties, theta: make([]float64, p.Size())}
	for one, err := range p.Classes() {
		var s solver
		if err == nil {
			s, err = newSolver(one, penalties)
		}
		if err != nil {
			return nil, err
		}
		w.solvers = append(w.solvers, s)
	}
	return w, nil
}

// Advance shows visit each solution, until end of them have been found or the path is done.
func (w *Walk) Advance(end int, visit func(i int, theta []float64) error) error {
	for ; w.solved < min(end, len(w.penalties)); w.solved++ {
		for class, s := range w.solvers {
			theta, err := s.Solve(w.penalties[w.solved].L1, w.penalties[w.solved].L2)
			if err != nil {
				return err
			}
			glm.Interleave(w.theta, theta, class)
		}
		if err := visit(w.solved, w.theta); err != nil {
			return err
		}
	}
	return nil
}

// Follow walks a whole path.
func Follow(p glm.Problem, penalties []Penalty, visit func(i int, theta []float64) error) error {
	defer p.X.DropCoarse()
	w, err := NewWalk(p, penalties)
	if err != nil {
		return err
	}
	return w.Advance(len(penalties), visit)
}

func newSolver(p glm.Problem, penalties []Penalty) (solver, error) {
	if Screens(&p, penalties) {
		return newScreenedPath(p, penalties)
	}
	if penalties[0].L1 == 0 {
		p.Penalty = p.Penalty.Scaled(0, 1)
		if suitsShifts(&p) {
			return newRidgePath(p, penalties[len(penalties)-1].L2)
		}
	}
	return glm.NewContinuation(p)
}

// RidgeScale returns the multiple of p's L2 that suits inputs which explain half the target:
// the loss's total curvature at the null model, over the total weight.
func RidgeScale(p glm.Problem) (float64, error) {
	theta := make([]float64, p.X.Inputs())
	if traits := p.Loss.Traits(); traits.Probabilistic || traits.LogLink || traits.LogitLink {
		var err error
		if theta, _, err = p.NullModel(); err != nil {
			return 0, err
		}
	} else {
		p.Loss, p.Outputs = family.Squared{}, 1 // which curves everywhere
	}
	diagonal, err := p.LossDiagonal(theta)
	total, ridges := 0.0, p.Penalty.ScalableL2()
	for i, curvature := range diagonal {
		if l2 := ridges[i/p.Outputs]; l2 > 0 {
			total += curvature / l2 / float64(p.Outputs)
		}
	}
	return total / p.X.Weight, err
}
