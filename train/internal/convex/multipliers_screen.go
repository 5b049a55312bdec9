package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
)

// A moving set holds the inputs that Newton's method may change. The others are redundant
// columns or, among many under an L1 penalty, those that seem sure to stay at zero.
type moving struct {
	subset *design.Subset
	grams  []*design.Gram // for each worker
	still  []bool         // for each input
}

func (m *multipliers) setStill(still []bool) {
	if slices.Equal(still, m.still) {
		return
	}
	inputs := slices.DeleteFunc(upTo(m.size()), func(j int) bool { return still[j] })
	m.factoring = false
	m.moving = moving{m.X.Subset(inputs), make([]*design.Gram, m.X.Workers()), still}
}

// screens reports whether it pays to keep most of the L1 penalty's zeros still.
func (m *multipliers) screens() bool { return m.Limits == nil && len(m.stops) > 200 }

// screen lets the inputs that are off zero move, and those that pull hardest to leave it. It
// reports whether that is all of those that pull harder than their penalty.
func (m *multipliers) screen() (complete bool, err error) {
	const fewest, nearly = 100, 0.8
	pull := func(s *stop) float64 { return math.Abs(m.loss.grad[s.input]) / s.high }
	still, off := make([]bool, m.size()), 0
	var waiting []*stop
	for k := range m.stops {
		s := &m.stops[k]
		if still[s.input] = m.base[s.input] == 0 || s.inside(s.dual); !still[s.input] {
			off++
		} else if pull(s) > nearly {
			waiting = append(waiting, s)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *stop) int { return cmp.Compare(pull(b), pull(a)) })
	room := min(len(waiting), max(fewest, off))
	complete = room == len(waiting) || pull(waiting[room]) <= 1
	for _, s := range waiting[:room] {
		if still[s.input] = false; m.still[s.input] {
			s.dual = s.clamp(-m.loss.grad[s.input])
		}
	}
	moved := false
	for k := range m.stops {
		if s := &m.stops[k]; still[s.input] {
			moved = moved || m.base[s.input] != 0
			s.dual, m.base[s.input] = 0, 0
		}
	}
	if m.setStill(still); moved {
		err = m.loss.begin(m.base)
	}
	return complete, err
}
