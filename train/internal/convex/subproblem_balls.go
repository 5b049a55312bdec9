package convex

import (
	"math"
	"slices"
)

// A confined subproblem also keeps within the limits. A norm is held by finding its price,
// which makes it one more penalty. Rows are held by a tableau.
type confined struct {
	*Problem
	*subproblem
	inputs []int // that the coordinates belong to
	prices prices
	opened bool // whether the L1 norm has had a price

	theta                  []float64
	grad, plainL1, plainL2 []float64 // as posed
}

// token is a price of the L1 norm that costs nothing, but makes zero a wall.
const token = 1e-200

// solve finds the step from theta, which must meet the bounds and the rows.
func (c *confined) solve(theta []float64) error {
	clear(c.d)
	if c.Limits.OnlyBounds() {
		return c.subproblem.solve()
	}
	c.theta, c.grad, c.plainL2, c.plainL1 = theta, slices.Clone(c.slope), slices.Clone(c.ridge), c.plainL1[:0]
	for _, t := range c.terms {
		c.plainL1 = append(c.plainL1, t.l1)
	}
	l1 := ball{c, 1, c.Limits.L1, &c.prices.l1, token, c.solvePriced}
	l2 := ball{c, 2, c.Limits.L2, &c.prices.l2, 0, l1.solve}
	return l2.solve()
}

func (c *confined) unit(a int) float64 { return c.Limits.Units[c.inputs[a/c.Outputs]] }

// solvePriced solves at the norms' current prices.
func (c *confined) solvePriced() error {
	for a := range c.d {
		unit := c.unit(a)
		c.terms[a].l1 = c.plainL1[a] + c.prices.l1*unit
		c.setRidge(a, c.plainL2[a]+c.prices.l2*unit*unit)
	}
	if err := c.times(c.slope, c.d); err != nil {
		return err
	}
	for a, slope := range c.grad {
		c.slope[a] += slope - c.prices.l2*c.unit(a)*c.unit(a)*c.terms[a].kink
	}
	if !c.Limits.hasRows() {
		return c.subproblem.solve()
	}
	t := newTableau(c.subproblem, c.Limits, c.theta)
	err := t.solve()
	c.prices.rows = t.prices()
	return err
}

// A ball holds a norm of the coefficients within a radius.
type ball struct {
	*confined
	power, radius float64
	price         *float64
	free          float64      // the price if there is room to spare
	inner         func() error // solves at the current price
}

// A quote is the solution at one price.
type quote struct {
	price, excess float64 // excess is relative to the radius
	d             []float64
	prices        prices
}

// The norm is aimed just inside the ball, so that rounding leaves it there.
const ballSlack = 1e-14

func (b ball) ask(price float64) (quote, error) {
	*b.price = price
	err := b.inner()
	sum := 0.0
	for a, d := range b.d {
		size := math.Abs(d-b.terms[a].kink) * b.unit(a) / b.radius
		if b.power == 2 {
			size *= size
		}
		sum += size
	}
	return quote{price, math.Pow(sum, 1/b.power) - 1 + ballSlack, slices.Clone(b.d), b.prices}, err
}

func (b ball) met(q quote) bool {
	return math.Abs(q.excess) <= ballSlack || q.excess <= 2*ballSlack && q.price == b.free
}

// solve finds the price at which the norm, which falls as that rises, equals the radius.
func (b ball) solve() error {
	if math.IsInf(b.radius, 1) {
		return b.inner()
	}
	low, high, done, err := b.bracket()
	if done || err != nil {
		return err
	}
	// False position on 1/norm, which is nearly linear, halving a side that has stuck.
	measure := func(q quote) float64 { return q.excess / max(1+q.excess, 0.1) }
	above, below, side := measure(low), measure(high), 0
	for k := 0; k < 100 && high.price-low.price > 4*epsilon*high.price && low.price > b.free; k++ {
		price := low.price + (high.price-low.price)*above/(above-below)
		if high.price > 4*low.price {
			price, side = math.Sqrt(low.price)*math.Sqrt(high.price), 0
		}
		q, err := b.ask(price)
		switch {
		case err != nil || b.met(q):
			return err
		case q.excess > 0:
			if low, above = q, measure(q); side > 0 {
				below /= 2
			}
			side = 1
		default:
			if high, below = q, measure(q); side < 0 {
				above /= 2
			}
			side = -1
		}
	}
	b.blend(low, high)
	return nil
}

// bracket returns quotes on both sides of the answer, unless it comes upon the answer itself.
func (b ball) bracket() (low, high quote, done bool, err error) {
	q, halvings, err := b.open()
	for factor := 2.0; err == nil && !b.met(q); factor = min(factor*factor, 1e8) {
		if q.excess > 0 {
			low = q
		} else {
			high = q
		}
		switch guess := b.guess(); {
		case high.d == nil && q.price == b.free:
			q, err = b.ask(guess)
		case high.d == nil && q.price > 1e60*guess:
			if q.excess > 1e-12 {
				err = errContradiction
			}
			return low, high, true, err
		case high.d == nil:
			q, err = b.ask(q.price * factor)
		case low.d == nil && halvings > 0:
			halvings--
			q, err = b.ask(high.price / 2)
		case low.d == nil:
			q, err = b.ask(b.free)
		case low.price == b.free && high.price > 1e-60*guess:
			q, err = b.ask(high.price / factor)
		default:
			return low, high, false, nil
		}
	}
	return low, high, true, err
}

// open returns the first quote, and how often to halve a price before trying none. A large
// lasso is far harder at too low a price, so that one is approached from above.
func (b ball) open() (q quote, halvings int, err error) {
	price, halvings := max(*b.price, b.free), 1
	if b.power == 1 && len(b.d) > smallModel {
		halvings = 16
		for a, slope := range b.grad {
			if unit := b.unit(a); unit > 0 && !b.opened {
				price = max(price, math.Abs(slope)/unit)
			}
		}
		b.opened = true
	}
	q, err = b.ask(price)
	return q, halvings, err
}

// guess returns a price at which the whole radius costs about as much as the loss.
func (b ball) guess() float64 { return 0.1 * b.Unit * b.Unit / math.Pow(b.radius, b.power) }

// blend settles between two quotes where the norm jumps, as it does among dependent columns.
func (b ball) blend(low, high quote) {
	share := high.excess / (high.excess - low.excess)
	mix := func(from, to float64) float64 { return from + share*(to-from) }
	for a := range b.d {
		b.d[a] = mix(high.d[a], low.d[a])
	}
	b.prices = prices{l1: mix(high.prices.l1, low.prices.l1), l2: mix(high.prices.l2, low.prices.l2)}
	for r, price := range high.prices.rows {
		b.prices.rows = append(b.prices.rows, mix(price, low.prices.rows[r]))
	}
}
