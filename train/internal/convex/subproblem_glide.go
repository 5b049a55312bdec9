package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A glide solves a subproblem with an implicit Hessian, by conjugate gradients that do not
// restart at walls. A step's length is predicted from those before it, so that it can be cut off
// at the walls before its product is taken. Where it meets none, the line search makes it exact.
type glide struct {
	*subproblem
	movers []mover
	length float64 // of a step, as a multiple of the preconditioned slope

	// The last step, the curvature times it, and the curvature along it.
	step, bent []float64
	bending    float64
}

// A mover is a coordinate that no wall held when they were last surveyed.
type mover struct {
	at, output      int32
	inverse, common float64 // its part in the preconditioner
	pull, downhill  float64 // its steepest slope, and the preconditioner's answer to that
	wall            float64 // that the step is heading for
}

// solveImplicit goes on until the slopes have fallen by the accuracy wanted, or to their noise.
func (s *subproblem) solveImplicit(accuracy float64) error {
	const mostSteps, surveyEvery = 2000, 4
	g := glide{subproblem: s, step: make([]float64, len(s.d)), bent: make([]float64, len(s.d)), length: 0.5}
	size := g.survey()
	for steps, goal := 1, accuracy*size; steps <= mostSteps && size > goal; steps++ {
		if moved, err := g.advance(); !moved || err != nil {
			return err
		}
		if size = g.precondition(); steps%surveyEvery == 0 || !(size > goal) {
			size = g.survey()
		}
		s.mostProducts = max(s.mostProducts, steps)
	}
	return nil
}

// survey lists the movers, and returns the length of their slopes.
func (g *glide) survey() float64 {
	h := g.implicit
	g.movers = g.movers[:0]
	for j, own := range h.diagonal {
		switch {
		case g.resting(j):
			g.step[j] = 0
		case own+g.ridge[j] == 0: // it affects no other
			g.minimise(j)
		default:
			variance := max(own-h.common[j]*h.common[j], 1e-4*own) + g.ridge[j]
			g.movers = append(g.movers, mover{at: int32(j), output: int32(j % h.Outputs), inverse: 1 / variance, common: h.common[j]})
		}
	}
	return g.precondition()
}

// precondition takes the inputs as independent about their means, and inverts that diagonal plus
// rank one by Sherman and Morrison's formula. It returns the length of the slopes.
func (g *glide) precondition() float64 {
	along, weight, squares := make([]float64, g.implicit.Outputs), make([]float64, g.implicit.Outputs), 0.0
	for i := range g.movers {
		m := &g.movers[i]
		m.pull = g.terms[m.at].steepest(g.d[m.at], g.slope[m.at])
		m.downhill = -m.pull * m.inverse
		along[m.output] += m.common * m.downhill
		weight[m.output] += m.common * m.common * m.inverse
		if beyond := math.Abs(m.pull) - g.noise[m.at]; beyond > 0 {
			squares += beyond * beyond / (g.implicit.diagonal[m.at] + g.ridge[m.at])
		}
	}
	for k := range along {
		along[k] /= 1 + weight[k]
	}
	for i := range g.movers {
		m := &g.movers[i]
		m.downhill -= along[m.output] * m.common * m.inverse
	}
	return math.Sqrt(squares)
}

// advance takes one step, and reports whether there was one that leads downhill.
func (g *glide) advance() (bool, error) {
	const tries, nearlyWhole = 30, 0.6 // a whole step gains if the lowest point is past half way
	slope, room := g.aim(g.turn())
	for try := 0; !(slope < 0); try++ {
		if try == tries {
			return false, nil
		}
		slope, room = g.aim(0)
		g.length /= 2
	}
	if err := g.measure(); err != nil {
		return false, err
	}
	// With more free coordinates than rows, some directions are flat.
	lowest := -slope / max(g.bending, -1e-3*slope)
	if room == 1 && lowest > nearlyWhole {
		g.move(1) // to land on the walls
	} else {
		g.move(min(lowest, room))
	}
	g.length *= math.Sqrt(min(lowest, 4))
	return true, nil
}

// turn returns the share of the last step that makes the next one conjugate to it.
func (g *glide) turn() (share float64) {
	if !(g.bending > 0) {
		return 0
	}
	for i := range g.movers {
		share -= g.movers[i].downhill * g.bent[g.movers[i].at]
	}
	return max(0, share/g.bending)
}

// aim sets the step. It returns the slope along it, and the multiple of it that meets a wall.
func (g *glide) aim(turn float64) (slope, room float64) {
	room = math.Inf(1)
	for i := range g.movers {
		m := &g.movers[i]
		t, from, change := &g.terms[m.at], g.d[m.at], g.length*(m.downhill+turn*g.step[m.at])
		if t.onWall(from) && change*m.pull >= 0 { // from a wall it may only go downhill
			change = 0
		}
		m.wall = t.wall(from, change)
		if distance := math.Abs(m.wall - from); distance <= math.Abs(change) && change != 0 {
			change, room = m.wall-from, 1
		} else if distance < room*math.Abs(change) {
			room = distance / math.Abs(change)
		}
		g.step[m.at] = change
		slope += change * m.pull
	}
	return slope, room
}

// measure finds the curvature's product with the step.
func (g *glide) measure() error {
	err := g.implicit.times(g.bent, g.step)
	for i := range g.movers {
		j := g.movers[i].at
		g.bent[j] += g.ridge[j] * g.step[j]
	}
	g.bending = kernel.Dot(g.bent, g.step)
	return err
}

// move takes a share of the step. A coordinate that reaches its wall lands exactly on it.
func (g *glide) move(share float64) {
	for i := range g.movers {
		m := &g.movers[i]
		if change := share * g.step[m.at]; change != 0 && math.Abs(m.wall-g.d[m.at]) <= math.Abs(change) {
			g.d[m.at] = m.wall
		} else {
			g.d[m.at] += change
		}
	}
	kernel.Axpy(g.slope, share, g.bent)
}
