package optimizers

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// GradientDescent is x ← x − η∇f(x). With Problem.Prox or Problem.Set it is
// proximal or projected descent.
type GradientDescent struct {
	// Search chooses η: [Fixed], [InverseSmoothness], [Scheduled],
	// [Backtracking], [Wolfe] or [BarzilaiBorwein]. Nil means Backtracking{}.
	Search Search
}

// Start implements [Method].
func (m GradientDescent) Start(r *Run) (Stepper, error) {
	if m.Search == nil {
		m.Search = Backtracking{}
	}
	if search, ok := m.Search.(checker); ok {
		if err := search.check(r.dim); err != nil {
			return nil, err
		}
	}
	return &descent{search: m.Search, line: newProximalLine(r)}, nil
}

func newProximalLine(r *Run) *Line {
	line := newLine(r)
	if r.problem.composite() {
		line.prox = r.Prox
	}
	return line
}

type descent struct {
	search Search
	line   *Line
	recent [10]float64 // the latest values of F
}

func (d *descent) Step(at *Point) (float64, error) {
	line, iteration := d.line, d.line.run.iteration
	if iteration == 0 {
		line.Guess = line.run.firstStep(at, at.Grad)
		fill(d.recent[:], at.F())
	}
	d.recent[iteration%len(d.recent)] = at.F()
	line.allowedRise = slices.Max(d.recent[:]) - at.F()

	kernel.Scale(line.dir, -1, at.Grad)
	if err := line.follow(at, d.search); err != nil {
		return 0, err
	}
	s := line.move
	line.Guess = kernel.Dot(s, s) / (kernel.Dot(s, line.to.Grad) - kernel.Dot(s, at.Grad))
	if !(line.Guess > 0 && kernel.Finite(line.Guess)) {
		// With no upward curvature, go further, but not so far that a projection loses its digits.
		line.Guess = min(4*line.Last, 1e3*line.run.reach(norm2(at.X))/nonzero(norm2(at.Grad)))
	}
	line.commit(at)
	return line.Last, nil
}

func (d *descent) State(s *State) {
	s.Floats(&d.line.Guess, &d.line.Last)
	s.Vectors(d.recent[:])
}
