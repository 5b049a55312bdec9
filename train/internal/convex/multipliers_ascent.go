package convex

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/design"
)

// An ascent maximises the dual of a ramp loss with a plain ridge, one row's dual at a time,
// keeping θ = −Σ share·dual·x / ridge. With about as many inputs as rows that is far cheaper
// than Newton's method. The intercept gets a ridge too, about a centre that follows it.
type ascent struct {
	ramp
	rows      []ascentRow // those that still move come first
	live      int
	theta     []float64
	ridge     float64
	intercept bool
	boost     float64 // how much weaker the intercept's ridge is, less 1
	imbalance float64 // Σ share·dual, which a free intercept needs to be zero
	order     *rand.Rand
}

type ascentRow struct {
	design.Row
	number       int
	sign, offset float64 // the residual is sign·x·θ + offset
	share        float64 // of the total weight
	dual, step   float64
}

// suitsAscent reports whether the ascent applies, and is likely to be the quicker way.
func (p *Problem) suitsAscent() bool {
	const mostCopied, rowsPerInput = 1 << 25, 2
	ridges := p.L2
	if p.X.Intercept() {
		ridges = ridges[1:]
	}
	wide := p.size() > 64 && p.X.Count < rowsPerInput*p.size()
	return wide && ridges[0] > 0 && slices.Min(ridges) == slices.Max(ridges) &&
		p.X.Rows().Ranks == nil && p.X.Rows().Table.Rows()*p.X.DenseInputs() <= mostCopied && p.X.RowsFit()
}

// newAscent starts from duals of zero, and so from an intercept alone.
func newAscent(p *Problem, shape ramp, intercept float64) (*ascent, error) {
	a := &ascent{
		ramp: shape, rows: make([]ascentRow, p.X.Rows().Table.Rows()), theta: make([]float64, p.size()),
		ridge: p.L2[p.size()-1], intercept: p.X.Intercept(), order: rand.New(rand.NewPCG(1, 1)),
	}
	var square [1]float64
	err := p.X.Mean(square[:], p.passCost(), func(t *design.Tile, sums []float64) {
		rows, sign, offset := make([]design.Row, t.Rows), t.Scratch(), t.ScratchScores(1)
		t.ByRow(rows)
		shape.orient(sign, slices.Repeat([]float64{1}, t.Rows), t)
		clear(offset.Row(0))
		t.AddOffset(offset)
		shape.residuals(offset.Row(0), offset.Row(0), t)
		for i, w := range t.Weight {
			if w > 0 {
				row := ascentRow{Row: rows[i], number: t.First + i, sign: sign[i], offset: offset.Data[i], share: w / p.X.Weight}
				row.step = row.Square()
				a.rows[row.number], sums[0] = row, sums[0]+w*row.step
			}
		}
	})
	if a.intercept {
		a.theta[0], a.boost = intercept, square[0]/100-1
	}
	a.rows = slices.DeleteFunc(a.rows, func(row ascentRow) bool { return row.share == 0 })
	for i := range a.rows {
		row := &a.rows[i]
		row.step = 1 / max(row.share*(row.step+a.boost)/a.ridge+a.softness, 1e-100)
	}
	return a, err
}

// sweep visits the live rows in a random order, and returns the root mean square of the
// violations it met. A row that is held at a level by more than margin is set aside.
func (a *ascent) sweep(margin float64) float64 {
	live := a.rows[:a.live]
	a.order.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
	squares, moved := 0.0, 0.0
	for i := 0; i < a.live; i++ {
		row := &live[i]
		push := row.sign*row.Dot(a.theta) + row.offset - a.softness*row.dual
		dual := a.clamp(row.dual + push*row.step)
		if dual == row.dual {
			if math.Abs(push) > margin {
				a.live--
				live[i], live[a.live] = live[a.live], live[i]
				i--
			}
			continue
		}
		change := row.share * row.sign * (dual - row.dual)
		row.AddTo(a.theta, -change/a.ridge)
		a.theta[0] -= a.boost * change / a.ridge
		row.dual, a.imbalance = dual, a.imbalance+change
		squares, moved = squares+push*push, moved+1
	}
	if a.intercept {
		a.theta[0] -= (1 + a.boost) * a.imbalance / a.ridge
	}
	return math.Sqrt(squares / max(moved, 1))
}

// climb sweeps all rows, and then those that move until their violation is within goal, or
// progress proves slow. It returns the violation.
func (a *ascent) climb(last, goal float64, stopped func() error) (float64, error) {
	const limit = 300
	a.live = len(a.rows)
	for sweeps := 0; ; sweeps++ {
		last = a.sweep(4 * last)
		if err := stopped(); err != nil || last <= goal || sweeps > limit {
			return last, err
		}
	}
}

// export writes each row's dual, sharing the imbalance among those with room for it.
func (a *ascent) export(duals []float64) {
	room := func(row *ascentRow) float64 { return min(row.dual-a.low, a.high-row.dual) }
	var imbalance, total float64
	for i := range a.rows {
		row := &a.rows[i]
		imbalance, total = imbalance+row.share*row.sign*row.dual, total+row.share*room(row)
	}
	if !a.intercept || !(math.Abs(imbalance) < total) {
		imbalance, total = 0, 1
	}
	for i := range a.rows {
		row := &a.rows[i]
		duals[row.number] = a.clamp(row.dual - row.sign*room(row)*imbalance/total)
	}
}
