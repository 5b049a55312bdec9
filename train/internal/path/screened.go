package path

import (
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/glm"
)

// A screenedPath follows an L1 path on a wide table by screening (Tibshirani et al. 2012). It solves
// a stretch of penalties on the inputs that are in use or nearest to it, and then takes one pass
// over the table to check the others. If any should have entered, it solves the stretch again.
type screenedPath struct {
	glm.Problem
	gradient  func(grad, theta []float64) error
	penalties []Penalty   // that are still to be solved
	solved    [][]float64 // but not yet returned, among the inputs
	inputs    []int

	theta   []float64 // the last solution
	urgency []float64 // each input's largest slope there over its L1, or +Inf if it is in use
	spread  []float64 // a solution among all the inputs
}

const (
	// Stretch is the number of penalties between two passes.
	Stretch = 8
	// Its candidates are twice as many as the inputs in use, and this many more.
	spareCandidates = 300
)

// Screens reports whether a path is screened, as most of a pass would go on inputs that a lasso
// cannot use. What is left is then too little to share among the cores.
func Screens(p *glm.Problem, penalties []Penalty) bool {
	const fewestInputs = 800
	weakest := penalties[len(penalties)-1]
	_, piecewise := family.PiecewiseOf(p.Loss) // whose multipliers a new stretch would lose
	plain := p.Constraints == nil && p.Penalty.Blocks == nil && p.Penalty.Groups == nil && p.Spread == nil && !piecewise
	return plain && weakest.L1 > 0 && weakest.L2 == 0 && p.X.DenseInputs() > max(2*p.X.Count, fewestInputs)
}

func newScreenedPath(p glm.Problem, penalties []Penalty) (s *screenedPath, err error) {
	s = &screenedPath{Problem: p, penalties: penalties, spread: make([]float64, p.Size())}
	if s.gradient, err = p.LossGradient(); err != nil {
		return nil, err
	}
	if s.theta, _, err = p.NullModel(); err != nil {
		return nil, err
	}
	s.urgency, err = s.urgencyAt(s.theta)
	return s, err
}

func (s *screenedPath) urgencyAt(theta []float64) ([]float64, error) {
	grad, urgency := make([]float64, len(theta)), make([]float64, s.X.Inputs())
	err := s.gradient(grad, theta)
	for i, slope := range grad {
		j := i / s.Outputs
		if urgency[j] = max(urgency[j], math.Abs(slope)/s.Penalty.L1[j]); theta[i] != 0 || s.Penalty.L1[j] == 0 {
			urgency[j] = math.Inf(1)
		}
	}
	return urgency, err
}

// Solve returns the solution at the path's next penalty.
func (s *screenedPath) Solve(_, _ float64) ([]float64, error) {
	for len(s.solved) == 0 {
		if err := s.tryStretch(); err != nil {
			return nil, err
		}
	}
	theta := s.amongAll(s.solved[0])
	s.solved = s.solved[1:]
	return theta, nil
}

func (s *screenedPath) amongAll(theta []float64) []float64 {
	clear(s.spread)
	for place, j := range s.inputs {
		copy(s.spread[j*s.Outputs:][:s.Outputs], theta[place*s.Outputs:])
	}
	return s.spread
}

// packings are needed only during a stretch, so folds that take turns on a core share one.
var packings = sync.Pool{New: func() any { return new(design.Packing) }}

// tryStretch solves the next penalties or, if the check fails, makes the culprits candidates.
func (s *screenedPath) tryStretch() error {
	const slack = 1.01 // as the solutions are rough
	penalties := s.penalties[:min(Stretch, len(s.penalties))]
	packing := packings.Get().(*design.Packing)
	defer packings.Put(packing)
	p, err := s.narrowed(packing)
	if err != nil {
		return err
	}
	c, err := glm.NewContinuation(p)
	var solved [][]float64
	for i := 0; i < len(penalties) && err == nil; i++ {
		solved = append(solved, nil)
		solved[i], err = c.Solve(penalties[i].L1, penalties[i].L2)
	}
	if err != nil {
		return err
	}
	last := s.amongAll(solved[len(solved)-1])
	urgency, err := s.urgencyAt(last)
	missed := false
	for j, u := range urgency {
		if u > slack*penalties[len(penalties)-1].L1 && !contains(s.inputs, j) {
			s.urgency[j], missed = math.Inf(1), true
		}
	}
	if !missed {
		s.theta, s.urgency, s.solved, s.penalties = slices.Clone(last), urgency, solved, s.penalties[len(penalties):]
	}
	return err
}

func contains(ascending []int, j int) bool {
	_, found := slices.BinarySearch(ascending, j)
	return found
}

// narrowed returns the problem among the most urgent inputs, starting from the last solution.
func (s *screenedPath) narrowed(packing *design.Packing) (p glm.Problem, err error) {
	var idle []float64
	least, used := s.penalties[0].L1/2, 0 // few go from under that to entering in one stretch
	for _, u := range s.urgency {
		if !kernel.Finite(u) {
			used++
		} else if u >= least {
			idle = append(idle, u)
		}
	}
	if candidates := 2*used + spareCandidates; candidates < len(idle) {
		least = linalg.SelectLargest(idle, candidates)
	}
	wanted := func(j int) bool { return s.urgency[j] >= least }
	var x *design.Matrix
	if subset := s.X.Subset(s.Inputs(wanted)); s.X.PackedValues(subset)*float64(s.X.Count) <= float64(s.SpareValues()) {
		x, err = packing.Pack(s.X, subset, nil)
		s.inputs = subset.Inputs
	} else {
		x, s.inputs = s.X.Narrowed(wanted)
	}
	p = s.Problem
	p.Model, p.Start = s.Among(x, s.inputs), nil
	for _, j := range s.inputs {
		p.Start = append(p.Start, s.theta[j*s.Outputs:][:s.Outputs]...)
	}
	return p, err
}
