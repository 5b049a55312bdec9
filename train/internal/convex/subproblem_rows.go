package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A tableau holds linear constraints by elimination, as the simplex method does. Each row's
// value is one more variable, with bounds. One basic variable for each row follows from the
// others, which leaves a subproblem without rows. Unlike a projection in the Hessian's
// metric, this loses nothing when a row joins columns of wildly different units.
type tableau struct {
	*subproblem
	terms []term        // of the coordinates, and then of the rows' values
	x     []float64     // all those variables
	rows  kernel.Matrix // each times a change of x is zero
	basic []int         // for each row, the variable that has a 1 there and 0 in the others
	side  []float64     // the sign that a basic variable at its kink is taken to have
}

func newTableau(s *subproblem, l *Limits, theta []float64) *tableau {
	n, m := len(s.d), len(l.Rows)
	t := &tableau{subproblem: s, terms: slices.Clone(s.terms), x: slices.Clone(s.d), rows: kernel.NewMatrix(m, n+m), side: make([]float64, m)}
	for r, row := range l.Rows {
		level := l.level(row, theta)
		value := term{lower: row.Lower - level, upper: row.Upper - level}
		t.terms, t.x = append(t.terms, value), append(t.x, l.level(row, s.d))
		kernel.StandardizeBy(t.rows.Row(r)[:n], row.Normal, 0, -1, l.Units)
		t.rows.Row(r)[n+r], t.basic = 1, append(t.basic, n+r)
	}
	return t
}

// solve goes towards the reduced subproblem's answer, until no basic variable meets a wall.
func (t *tableau) solve() error {
	t.improve()
	t.restore()
	for round := range 100 + 20*len(t.basic) {
		free := slices.DeleteFunc(upTo(len(t.x)), func(j int) bool { return slices.Contains(t.basic, j) })
		reduced := t.reduce(free)
		if err := reduced.solve(); err != nil {
			return err
		}
		move := make([]float64, len(t.x))
		for a, j := range free {
			move[j] = reduced.d[a] - t.x[j]
		}
		blocked, push := t.follow(free, reduced.d, move)
		if blocked >= 0 && !t.improveRow(blocked) {
			t.exchange(blocked, move, push, round)
		}
		if improved := t.improve(); blocked < 0 && !improved {
			break
		}
	}
	return nil
}

// restore undoes the rounding that a long way out and back has left in the rows' values.
func (t *tableau) restore() {
	for j := len(t.d); j < len(t.x); j++ {
		within := min(max(t.x[j], t.terms[j].lower), t.terms[j].upper)
		for r, b := range t.basic {
			if own := &t.terms[b]; b < len(t.d) && !own.onWall(t.x[b]) {
				t.x[b] = min(max(t.x[b]-t.rows.Row(r)[j]*(within-t.x[j]), own.lower), own.upper)
			}
		}
		t.x[j] = within
	}
	t.commit()
}

func (t *tableau) commit() {
	for j := range t.d {
		t.moveTo(j, t.x[j])
	}
}

// pull returns the objective's slope in the r-th basic variable.
func (t *tableau) pull(r int) float64 {
	b := t.basic[r]
	if b >= len(t.d) {
		return 0
	}
	return t.slope[b] + math.Copysign(t.terms[b].l1, t.sign(r))
}

func (t *tableau) sign(r int) float64 {
	if b := t.basic[r]; t.x[b] != t.terms[b].kink {
		return t.x[b] - t.terms[b].kink
	}
	return t.side[r]
}

// reduce returns the subproblem in the free variables.
func (t *tableau) reduce(free []int) *subproblem {
	n := len(free)
	reduced, column, followers := newSubproblem(t.data, kernel.NewMatrix(n, n), n), make([]float64, len(t.x)), kernel.NewMatrix(len(t.basic), n)
	for a, j := range free {
		for r := range t.basic {
			followers.Row(r)[a] = -t.rows.Row(r)[j]
		}
	}
	for a, j := range free {
		reduced.terms[a], reduced.d[a] = t.terms[j], t.x[j]
		size := 0.0
		include := func(j int, share, slope float64) {
			t.addColumn(column, j, share)
			reduced.slope[a] += share * slope
			reduced.noise[a] += math.Abs(share) * (t.noise[j] + 4*epsilon*math.Abs(slope))
			size += share * share * t.curvature(j)
		}
		if clear(column); j < n {
			include(j, 1, t.slope[j])
		}
		for r, b := range t.basic {
			if share := followers.Row(r)[a]; b < n && share != 0 {
				include(b, share, t.pull(r))
			}
		}
		row := reduced.h.Row(a)
		for b, i := range free {
			row[b] = column[i]
		}
		for r, b := range t.basic {
			kernel.Axpy(row, column[b], followers.Row(r))
		}
		if row[a] <= 1e-13*size { // what is left of dependent columns is rounding
			clear(row)
		}
	}
	return reduced
}

// follow moves the free variables towards their targets. If a basic variable meets a wall
// first, it returns its row and the way that it was going.
func (t *tableau) follow(free []int, targets, move []float64) (blocked int, push float64) {
	share, blocked := 1.0, -1
	pushes, walls := make([]float64, len(t.basic)), make([]float64, len(t.basic))
	for r, b := range t.basic {
		own := &t.terms[b]
		pushes[r] = -kernel.Dot(t.rows.Row(r), move)
		if walls[r] = own.wall(t.x[b], pushes[r]); t.x[b] == own.kink && own.l1 > 0 && (pushes[r] < 0) != (t.side[r] < 0) {
			walls[r] = own.kink
		}
		if room := (walls[r] - t.x[b]) / pushes[r]; pushes[r] != 0 && room < share {
			share, blocked, push = room, r, pushes[r]
		}
	}
	for a, j := range free {
		if t.x[j] += share * move[j]; blocked < 0 {
			t.x[j] = targets[a]
		}
	}
	for r, b := range t.basic {
		t.side[r] = t.sign(r)
		if t.x[b] += share * pushes[r]; r == blocked || (t.x[b]-walls[r])*pushes[r] > 0 {
			t.x[b] = walls[r]
		}
	}
	t.commit()
	return blocked, push
}

func (t *tableau) improve() (changed bool) {
	for r := range t.basic {
		changed = t.improveRow(r) || changed
	}
	return changed
}

// improveRow makes basic the variable, off its walls, that keeps a row at the least cost.
func (t *tableau) improveRow(r int) bool {
	ease := func(j int) float64 {
		entry := t.rows.Row(r)[j]
		switch {
		case entry == 0 || t.terms[j].onWall(t.x[j]):
			return 0
		case j >= len(t.d):
			return math.Inf(1)
		}
		return entry * entry / t.curvature(j)
	}
	best, most := -1, 100*ease(t.basic[r])
	for j := range t.x {
		if e := ease(j); e > most {
			best, most = j, e
		}
	}
	if best >= 0 {
		t.pivot(r, best)
	}
	return best >= 0
}

// exchange serves a corner, where all of a row's variables are on walls. One of those that
// pushed the basic variable takes its place, and they take turns so as not to go in circles.
func (t *tableau) exchange(r int, move []float64, push float64, round int) {
	row := t.rows.Row(r)
	pushers := slices.DeleteFunc(upTo(len(move)), func(j int) bool { return move[j] == 0 || row[j] == 0 || (row[j]*move[j] < 0) != (push > 0) })
	if len(pushers) > 0 {
		j := pushers[round*round/7%len(pushers)]
		t.pivot(r, j)
		t.side[r] = move[j]
	}
}

func (t *tableau) pivot(r, j int) {
	row := t.rows.Row(r)
	kernel.Scale(row, 1/row[j], row)
	row[j], t.basic[r] = 1, j
	for other := range t.basic {
		line := t.rows.Row(other)
		if factor := line[j]; other != r && factor != 0 {
			for i, v := range row {
				if line[i] -= factor * v; math.Abs(line[i]) <= 1e-13*math.Abs(factor*v) {
					line[i] = 0
				}
			}
		}
	}
}

// prices returns the rows' multipliers, less any that rounding has given the wrong sign.
func (t *tableau) prices() []float64 {
	prices := make([]float64, len(t.basic))
	for r := range t.basic {
		kernel.Axpy(prices, t.pull(r), t.rows.Row(r)[len(t.d):])
	}
	for r, price := range prices {
		if value := t.terms[len(t.d)+r]; math.IsInf(value.wall(0, price), 0) {
			prices[r] = 0
		}
	}
	return prices
}
