package network

import (
	"math"

	"github.com/descent/descent/internal/design"
)

// A splitter sets validation rows aside. In a table of counts it takes some of each row's copies
// instead, as the network would never see a cell that was held out whole.
type splitter struct {
	*design.Split
	seed   uint64
	copies float64 // in a table of counts; otherwise 0
}

func newSplitter(x *design.Matrix, counts bool, seed uint64) (s *splitter, err error) {
	s = &splitter{seed: ^seed}
	if s.Split, err = design.NewSplit(x.Rows(), s.seed); err == nil && counts {
		var all design.Portion
		all, _, err = x.Thin(0, 0)
		s.copies = all.Copies
	}
	return s, err
}

// size returns how many rows or copies there are to split.
func (s *splitter) size() float64 { return max(s.copies, float64(s.Rows())) }

// held returns about how many of them a share is.
func (s *splitter) held(share float64) float64 {
	if s.copies > 0 {
		return math.Round(share * s.copies)
	}
	return float64(s.Held(share))
}

// holdout returns views of x, of which the second has that share.
func (s *splitter) holdout(x *design.Matrix, share float64) (kept, held design.Portion, err error) {
	if s.copies == 0 {
		keptRows, heldRows := s.Holdout(share)
		return views(x, keptRows, heldRows)
	}
	for { // a few copies may all fall on one side
		s.seed++
		if kept, held, err = x.Thin(share, s.seed); err != nil || min(kept.Count, held.Count) > 0 {
			return kept, held, err
		}
	}
}

// fold is like holdout, but takes other rows for each k, unless they must be the latest.
func (s *splitter) fold(x *design.Matrix, k, folds int) (kept, held design.Portion, err error) {
	if s.copies > 0 || s.Ordered() {
		return s.holdout(x, 1/float64(folds))
	}
	keptRows, heldRows := s.Fold(k%folds, folds)
	return views(x, keptRows, heldRows)
}

func views(x *design.Matrix, keptRows, heldRows design.Rows) (kept, held design.Portion, err error) {
	view := func(mask design.Mask) (design.Portion, error) {
		rows := x.Rows()
		rows.Mask = mask
		m, err := x.With(rows)
		return m.Whole(), err
	}
	if kept, err = view(keptRows.Mask); err == nil {
		held, err = view(heldRows.Mask)
	}
	return kept, held, err
}
