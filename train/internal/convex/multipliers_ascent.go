package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// An ascent maximises the dual of a ramp loss with a ridge, which has a variable for each row in
// place of each input. That is the row's force v, and θ_j = −Σ v·x_j / ridge_j. Each iteration
// solves for the change in the forces that the present residuals ask for. The intercept gets a
// ridge too, about where it stands, so it takes a few iterations to settle.
type ascent struct {
	*subproblem
	yield []float64 // 1/ridge, for each input
	moved float64   // how far the last iteration took the scores
}

// suitsAscent reports whether the dual is the smaller problem, and memory has room for it.
func (p *Problem) suitsAscent() bool {
	rows := p.X.Rows().Table.Rows()
	wide := p.size() > max(rows, 64) && p.mostlyDense()
	return wide && slices.Min(p.ridges()) > 0 && p.X.Rows().Ranks == nil && p.X.Squarable(rows) == rows
}

// newAscent takes each input's root mean square.
func (p *Problem) newAscent(reach []float64) (*ascent, error) {
	yield, roots, square := make([]float64, p.size()), make([]float64, p.size()), 0.0
	for j, ridge := range p.L2 {
		if ridge > 0 {
			yield[j], square = 1/ridge, square+reach[j]*reach[j]/ridge
		}
	}
	if p.X.Intercept() {
		yield[0] = 10 * square
	}
	for j, y := range yield {
		roots[j] = math.Sqrt(y)
	}
	gram, err := p.X.RowGram(roots)
	mirror(gram)
	return &ascent{newSubproblem(p.X.Rows(), gram, gram.Rows), yield, math.Inf(1)}, err
}

// ascend takes one iteration, and returns the relative distance that seems to remain. If that
// has not shrunk, Newton's method takes over.
func (m *multipliers) ascend(float64) (float64, error) {
	a, r, imbalance := m.ascent, m.loss, 0.0
	if m.X.Intercept() {
		imbalance = r.grad[0]
	}
	if err := cmp.Or(a.pose(r, a.yield[0]*imbalance), a.solve()); err != nil {
		return 0, err
	}
	if err := a.apply(r, m.step); err != nil {
		return 0, err
	}
	m.step[0] += imbalance
	kernel.StandardizeBy(m.step, m.step, 0, -1, a.yield)
	kernel.Axpy(m.base, 1, m.step)
	moved, last := m.length(m.step), a.moved
	if a.moved = moved; moved >= last/2 {
		m.ascent, m.width = nil, max(min(10*moved, m.width), 1e-3*r.size, 1e-6*m.Unit)
	}
	return m.share(moved), r.begin(m.base)
}

// pose states the subproblem at the present duals and residuals, once every score has fallen by drop.
func (a *ascent) pose(r *rounded, drop float64) error {
	clear(a.d)
	return r.bare.Each(20, func(t *design.Tile) {
		s, sign := r.rows(t), r.signs(t)
		for i, w := range t.Weight {
			if row, u := t.First+i, s.dual[i]; w > 0 {
				unit := sign[i] * w / r.X.Weight // the force of a dual of 1
				down, up := unit*(r.low-u), unit*(r.high-u)
				a.terms[row], a.ridge[row] = term{lower: min(down, up), upper: max(down, up)}, r.softness/math.Abs(unit)
				a.slope[row], a.noise[row] = sign[i]*(r.softness*u-s.residual[i])+drop, 1e-15*r.Unit
			}
		}
	})
}

// apply changes the duals as the subproblem says, and sets change to that in the loss's gradient.
func (a *ascent) apply(r *rounded, change []float64) error {
	return r.X.Sum(change, r.passCost(), func(t *design.Tile, sums []float64) {
		duals, sign, forces := r.rows(t).dual, r.signs(t), a.d[t.First:][:t.Rows]
		for i, w := range t.Weight {
			if w > 0 {
				duals[i] = r.clamp(duals[i] + sign[i]*forces[i]*r.X.Weight/w)
			}
		}
		t.AddMulT(sums, asRow(forces))
	})
}
