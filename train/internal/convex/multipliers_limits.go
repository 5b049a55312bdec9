package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// restrain adds the limits as restraints. force is the typical size of the loss's slope.
func (m *multipliers) restrain(force float64) {
	l := m.Limits
	if l == nil {
		return
	}
	for j, reach := range m.reach {
		lower, upper := l.bounds(j)
		eachEnd(lower, upper, func(side ramp, at float64) {
			m.stops = append(m.stops, stop{pin{ramp: side, force: force * reach, reach: reach}, j, at})
		})
	}
	for _, row := range l.Rows {
		normal, scaled := make([]float64, m.size()), 0.0
		kernel.Mul(normal, row.Normal, l.Units)
		for j, a := range normal {
			scaled = math.Hypot(scaled, a/m.reach[j])
		}
		if scaled == 0 {
			continue
		}
		eachEnd(row.Lower, row.Upper, func(side ramp, at float64) {
			m.terms = append(m.terms, &wall{pin{ramp: side, force: force / scaled, reach: 1 / scaled}, normal, at})
		})
	}
	for k, radius := range []float64{l.L1, l.L2} {
		if radius < math.Inf(1) {
			m.terms = append(m.terms, newShell(k == 1, radius, force, l.Units, m.reach))
		}
	}
}

// eachEnd visits the finite ends of a range, with the levels of their duals.
func eachEnd(lower, upper float64, visit func(side ramp, at float64)) {
	inf := math.Inf(1)
	if lower == upper {
		visit(ramp{low: -inf, high: inf}, lower)
		return
	}
	if lower > -inf {
		visit(ramp{low: -inf}, lower)
	}
	if upper < inf {
		visit(ramp{high: inf}, upper)
	}
}

// feasible moves theta to the nearest point within the limits, keeping its zeros if it can.
func (m *multipliers) feasible(theta []float64) error {
	if m.Limits == nil {
		return nil
	}
	p, l := m.Problem, *m.Limits
	p.Limits, l.Lower, l.Upper = &l, slices.Clone(l.Lower), slices.Clone(l.Upper)
	for j, v := range theta {
		if v == 0 && l.Lower[j] <= 0 && l.Upper[j] >= 0 {
			l.Lower[j], l.Upper[j] = 0, 0
		}
	}
	near, err := p.nearest(theta)
	if err != nil {
		near, err = m.nearest(theta)
	}
	copy(theta, near)
	return err
}

// A wall is a pin on normal·θ − at.
type wall struct {
	pin
	normal []float64
	at     float64
}

func (w *wall) settle(theta []float64, width float64) {
	w.pin.settle(kernel.Dot(w.normal, theta)-w.at, width)
}

func (w *wall) pull(f *forces, shift []float64) {
	if curvature := w.pin.pull(f, kernel.Dot(w.normal, shift)); curvature > 0 {
		outer := make([]float64, len(shift))
		kernel.Scale(outer, math.Sqrt(curvature), w.normal)
		f.outer = append(f.outer, outer)
	}
	kernel.Axpy(f.grad, w.dual, w.normal)
}

func (w *wall) slack(theta, _ []float64) float64 {
	return w.pin.slack(kernel.Dot(w.normal, theta) - w.at)
}

func (w *wall) snap([]float64) {}

// A shell holds a norm of units·θ within a radius. Its dual is stiffness·(target − inner),
// where target = θ + anchor/stiffness and inner is the nearest point of the ball to it.
type shell struct {
	round        bool // the norm is L2, and not L1
	radius       float64
	units, reach []float64

	price                                        float64
	force, miss                                  []float64 // as for a pin on each parameter
	base, stiffness, anchor, dual, target, inner []float64
}

func newShell(round bool, radius, force float64, units, reach []float64) *shell {
	vector := func() []float64 { return make([]float64, len(units)) }
	return &shell{
		round: round, radius: radius, units: units, reach: reach, force: slices.Repeat([]float64{force}, len(units)),
		miss: vector(), base: vector(), stiffness: vector(), anchor: vector(), dual: vector(), target: vector(), inner: vector(),
	}
}

func (s *shell) settle(theta []float64, width float64) {
	for j, reach := range s.reach {
		miss := theta[j] - s.inner[j]
		s.force[j] *= stiffening(miss, s.miss[j], s.dual[j], s.anchor[j])
		s.miss[j], s.stiffness[j] = miss, reach*(s.force[j]/width)*reach
	}
	copy(s.base, theta)
	copy(s.anchor, s.dual)
}

// shrink sets inner at the present price, and returns its norm and how fast that falls with
// the price. It sets outer, if given, to the dual's derivative in the price.
func (s *shell) shrink(outer []float64) (norm, fall float64) {
	for j, target := range s.target {
		unit, stiffness, rate := s.units[j], s.stiffness[j], 0.0
		if s.round {
			share := stiffness / (stiffness + s.price*unit*unit)
			s.inner[j] = share * target
			rate = share * unit * unit * s.inner[j]
			norm, fall = norm+unit*unit*s.inner[j]*s.inner[j], fall+rate*rate/(share*stiffness)
		} else if s.inner[j] = math.Copysign(max(0, math.Abs(target)-s.price*unit/stiffness), target); s.inner[j] != 0 {
			rate = math.Copysign(unit, target)
			norm, fall = norm+rate*s.inner[j], fall+unit*unit/stiffness
		}
		if outer != nil {
			outer[j] = rate
		}
	}
	return norm, fall
}

// project finds the price. Newton's method climbs to it from zero, on the L1 norm or on the
// reciprocal of the L2 norm.
func (s *shell) project() {
	const most = 100
	s.price = 0
	for range most {
		norm, fall := s.shrink(nil)
		rise := (norm - s.radius) / fall
		if s.round {
			rise = (math.Sqrt(norm)/s.radius - 1) * norm / fall
		}
		if !(rise > epsilon*s.price) {
			return
		}
		s.price += rise
	}
}

func (s *shell) pull(f *forces, shift []float64) {
	for j, v := range shift {
		s.target[j] = s.base[j] + v + s.anchor[j]/s.stiffness[j]
	}
	s.project()
	outer := make([]float64, len(shift))
	if _, fall := s.shrink(outer); s.price > 0 && fall > 0 {
		kernel.Scale(outer, 1/math.Sqrt(fall), outer)
		f.outer = append(f.outer, outer)
	}
	for j, stiffness := range s.stiffness {
		switch force := s.price * s.units[j]; {
		case s.round:
			ridge := force * s.units[j]
			s.dual[j] = ridge * s.inner[j]
			f.diagonal[j] += stiffness * ridge / (stiffness + ridge)
		case s.holds(j):
			s.dual[j] = stiffness * s.target[j]
			f.diagonal[j] += stiffness
		default:
			s.dual[j] = math.Copysign(force, s.inner[j])
		}
		away := math.Abs(s.dual[j] - s.anchor[j])
		f.grad[j], f.strain, f.miss = f.grad[j]+s.dual[j], f.strain+away*away/stiffness, max(f.miss, away/stiffness*s.reach[j])
	}
}

// holds reports whether an L1 ball keeps a parameter at zero.
func (s *shell) holds(j int) bool { return !s.round && s.price*s.units[j] > 0 && s.inner[j] == 0 }

func (s *shell) snap(theta []float64) {
	for j := range theta {
		if s.holds(j) {
			theta[j] = 0
		}
	}
}

// slack takes the residual into the dual, as a ball's dual may be anything.
func (s *shell) slack(theta, residual []float64) float64 {
	if s.price == 0 {
		return 0
	}
	var norm, product float64
	for j, unit := range s.units {
		if unit == 0 {
			continue
		}
		dual := s.dual[j] - residual[j]
		if residual[j], product = 0, product+dual*theta[j]; s.round {
			norm = math.Hypot(norm, dual/unit)
		} else {
			norm = max(norm, math.Abs(dual)/unit)
		}
	}
	return max(0, s.radius*norm-product) + 4*epsilon*math.Abs(product)
}
