package convex

import "math"

// Limits are constraints on the coefficients Units[j]·θ_j. An infinite limit is none.
type Limits struct {
	Units        []float64 // for each input; 0 exempts the intercept
	Lower, Upper []float64 // for each input
	Rows         []Row     // only with one output
	L1, L2       float64   // the largest norms of all the coefficients together
}

// A Row holds Normal·coefficients from Lower to Upper.
type Row struct {
	Normal       []float64
	Lower, Upper float64
}

// bounds returns those of an input's parameters.
func (l *Limits) bounds(input int) (lower, upper float64) {
	if l == nil || l.Units[input] == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return l.Lower[input] / l.Units[input], l.Upper[input] / l.Units[input]
}

func (l *Limits) hasBall() bool { return l != nil && min(l.L1, l.L2) < math.Inf(1) }

func (l *Limits) hasRows() bool { return l != nil && len(l.Rows) > 0 }

// OnlyBounds reports whether each coefficient is constrained by itself, if at all.
func (l *Limits) OnlyBounds() bool { return !l.hasBall() && !l.hasRows() }

// level returns a row's value at theta.
func (l *Limits) level(r Row, theta []float64) (sum float64) {
	for j, a := range r.Normal {
		sum += a * l.Units[j] * theta[j]
	}
	return sum
}

// prices are the Lagrange multipliers of the limits other than bounds: that of the L1 norm,
// of half the squared L2 norm, and of each row, which is positive at its upper end.
type prices struct {
	l1, l2 float64
	rows   []float64
}

// A charge is what the penalty, the bounds and the prices make of one parameter.
type charge struct {
	term
	force, ridge float64 // the prices' slope and curvature
	noise        float64 // the rounding in force
}

func (p *Problem) charge(at prices, input int, theta float64) charge {
	c := charge{term: p.term(input, theta)}
	if p.Limits == nil {
		return c
	}
	unit := p.Limits.Units[input]
	c.l1, c.ridge = c.l1+at.l1*unit, at.l2*unit*unit
	c.force = c.ridge * theta
	for r, price := range at.rows {
		force := price * p.Limits.Rows[r].Normal[input] * unit
		c.force, c.noise = c.force+force, c.noise+1e-14*math.Abs(force)
	}
	return c
}

// unspent returns what the prices charge for the room that theta leaves under the limits.
func (p *Problem) unspent(at prices, theta []float64) (total float64) {
	l := p.Limits
	if l == nil {
		return 0
	}
	var sum, squares float64
	for i, v := range theta {
		size := math.Abs(v) * l.Units[i/p.Outputs]
		sum, squares = sum+size, squares+size*size
	}
	add := func(price, room float64) {
		if price != 0 {
			total += math.Abs(price * room)
		}
	}
	add(at.l1, l.L1-sum)
	add(at.l2, (l.L2*l.L2-squares)/2)
	for r, price := range at.rows {
		if row := l.Rows[r]; price > 0 {
			add(price, row.Upper-l.level(row, theta))
		} else {
			add(price, row.Lower-l.level(row, theta))
		}
	}
	return total
}
