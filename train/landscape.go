package train

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// The size of a landscape's grid, and the iterates of a path that are all kept.
const (
	landscapeColumns, landscapeRows = 45, 31
	densePath                       = 100
)

// A Landscape is a plane through a comparison's start, its optimum and the first step of
// gradient descent. The start is at (0, 0) and the optimum at (Optimum, 0), in the units
// of the optimizers' parameters.
type Landscape struct {
	Optimum            float64
	AtStart, AtOptimum float64
	// F[j][i] is the objective at (X[i], Y[j]), estimated from some of the rows if Sampled.
	X, Y    []float64
	F       [][]float64
	Sampled bool
	// Paths projects some iterates of each run onto the plane. It is nil for a run whose
	// method works in other coordinates.
	Paths [][][2]float64
}

// A survey follows a comparison's runs, to make its landscape. A nil survey does nothing.
type survey struct {
	*surface
	along, across []float64 // of unit length
	origin        [2]float64
	paths         [][][2]float64
	due           int  // the next iteration to keep
	loose         bool // the latest point gives way to the next
}

// newSurvey gives the comparison its guarantee, and returns nil if it can have no landscape.
func (t *task) newSurvey(c *Comparison) (*survey, error) {
	best := c.Reference
	if !t.opts.Survey || !best.Status.Finished() || oneAgainstRest(best.Model) {
		return nil, nil
	}
	f, err := t.newSurface(t.rows, best)
	if err == nil && t.guaranteed(best) {
		c.Guarantee, err = f.guarantee(best.Model.Loss)
	}
	if err != nil {
		return nil, err
	}
	s := &survey{surface: f, along: slices.Clone(f.end), across: make([]float64, len(f.end))}
	kernel.Sub(s.along, s.along, f.start)
	if _, err := f.risk.Eval(f.x, s.across, f.start); err != nil || len(f.end) < 2 || !normalise(s.along) {
		return nil, err
	}
	kernel.Scale(s.across, -1, s.across)
	if !s.turnAcross() { // the gradient points at the optimum, so any other way will do
		clear(s.across)
		s.across[indexOfSmallest(s.along)] = 1
		s.turnAcross()
	}
	s.origin = s.project(f.start)
	return s, nil
}

// turnAcross makes across a unit vector at right angles to along, and reports whether it could.
func (s *survey) turnAcross() bool {
	normalise(s.across)
	kernel.Axpy(s.across, -kernel.Dot(s.across, s.along), s.along)
	return kernel.MaxAbs(s.across) > 1e-6 && normalise(s.across)
}

func normalise(v []float64) bool {
	length := math.Sqrt(kernel.Dot(v, v))
	kernel.Scale(v, 1/length, v)
	return length > 0 && Number(length).Known()
}

func indexOfSmallest(v []float64) (smallest int) {
	for i := range v {
		if math.Abs(v[i]) < math.Abs(v[smallest]) {
			smallest = i
		}
	}
	return smallest
}

func (s *survey) project(theta []float64) [2]float64 {
	return [2]float64{kernel.Dot(theta, s.along) - s.origin[0], kernel.Dot(theta, s.across) - s.origin[1]}
}

// follow returns the options for a candidate's run, with an observer that traces its path.
func (s *survey) follow(opts Options, c Candidate) Options {
	if s == nil {
		return opts
	}
	s.paths, s.due, s.loose = append(s.paths, nil), 0, false
	if own := opts.with(c); opts.NoStandardize && (own.auto() || own.uses("exact")) {
		return opts
	}
	observer := opts.Observer
	opts.Observer = func(p Progress) error {
		if len(p.X) == len(s.start) {
			s.trace(p.Iteration, p.X)
		}
		if observer == nil {
			return nil
		}
		return observer(p)
	}
	return opts
}

func (s *survey) trace(iteration int, theta []float64) {
	path := &s.paths[len(s.paths)-1]
	if s.loose {
		*path = (*path)[:len(*path)-1]
	}
	*path = append(*path, s.project(theta))
	if s.loose = iteration < s.due; !s.loose {
		s.due = iteration + 1 + iteration/densePath*5
	}
}

// landscape evaluates the objective about the paths.
func (s *survey) landscape() (*Landscape, error) {
	l := &Landscape{Optimum: s.project(s.end)[0], Paths: s.paths}
	l.frame()
	at, sampled, err := s.estimate()
	if err != nil {
		return nil, err
	}
	l.Sampled, l.AtStart, l.AtOptimum = sampled, at(0, 0), at(l.Optimum, 0)
	for _, y := range l.Y {
		row := make([]float64, len(l.X))
		for i, x := range l.X {
			row[i] = at(x, y)
		}
		l.F = append(l.F, row)
	}
	return l, s.x.Rows().Context.Err()
}

// frame spreads the grid over the paths, as far as they stay near.
func (l *Landscape) frame() {
	d := l.Optimum
	low, high := [2]float64{0, -d / 50}, [2]float64{d, d / 50}
	for _, path := range l.Paths {
		for _, p := range path {
			if math.Hypot(p[0]-d, p[1]) < 1.5*d {
				low, high = [2]float64{min(low[0], p[0]), min(low[1], p[1])}, [2]float64{max(high[0], p[0]), max(high[1], p[1])}
			}
		}
	}
	spread := func(low, high, margin float64, n int) []float64 {
		values, width := make([]float64, n), high-low
		for i := range values {
			values[i] = low + width*((1+2*margin)*float64(i)/float64(n-1)-margin)
		}
		return values
	}
	l.X, l.Y = spread(low[0], high[0], 0.15, landscapeColumns), spread(low[1], high[1], 0.3, landscapeRows)
}

// estimate returns the objective on the plane, which is NaN where it fails. That of a sample
// is tilted and shifted to agree with the whole at the optimum, so that the paths end at its centre.
func (s *survey) estimate() (at func(x, y float64) float64, sampled bool, err error) {
	sample, err := s.sample(landscapeColumns * landscapeRows / 3) // a forward pass is a third of the cost
	if err != nil {
		return nil, false, err
	}
	tilt, theta := make([]float64, len(s.end)), make([]float64, len(s.end))
	whole, err := s.risk.Eval(s.x, tilt, s.end)
	if err != nil {
		return nil, false, err
	}
	part, err := s.risk.Eval(sample, theta, s.end)
	kernel.Sub(tilt, tilt, theta)
	shift := whole - part - kernel.Dot(tilt, s.end)

	return func(x, y float64) float64 {
		copy(theta, s.start)
		kernel.Axpy(theta, x, s.along)
		kernel.Axpy(theta, y, s.across)
		f, err := s.risk.Eval(sample, nil, theta)
		if err != nil {
			return math.NaN()
		}
		if s.l1 != nil {
			f += s.l1.Value(theta)
		}
		return f + shift + kernel.Dot(tilt, theta)
	}, sample != s.x, err
}
