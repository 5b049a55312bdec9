package design

import (
	"math"
	"math/bits"
)

// A Split puts the rows that count in a seeded random order, class by class, so
// that any stretch of it is a stratified sample. The order depends on the rows'
// positions alone, however they are spread over machines.
type Split struct {
	rows   Rows
	seed   uint64
	counts []int // of each class, on all machines
	before []int // of each class, on earlier machines
}

// NewSplit orders the rows of the mask.
func NewSplit(rows Rows, seed uint64) (*Split, error) {
	classes, machines := max(1, len(rows.ClassTarget)), rows.Ranks.Size()
	local := make([]float64, classes*machines)
	s := &Split{rows: rows, seed: seed, counts: make([]int, classes), before: make([]int, classes)}
	for row := range rows.Table.Rows() {
		trimAt(row)
		if rows.Mask.Has(row) {
			local[rows.Ranks.Rank()*classes+s.class(row)]++
		}
	}
	if err := rows.Sum(local); err != nil {
		return nil, err
	}
	for i, count := range local {
		s.counts[i%classes] += int(count)
		if i/classes < rows.Ranks.Rank() {
			s.before[i%classes] += int(count)
		}
	}
	return s, nil
}

// Rows returns the number of rows to split, on all machines.
func (s *Split) Rows() (total int) {
	for _, count := range s.counts {
		total += count
	}
	return total
}

// Holdout sets aside about the given share of each class, but never its last row.
func (s *Split) Holdout(share float64) (kept, held Rows) {
	quota, _ := s.quota(share)
	return s.divide(func(class, place int) bool { return place < quota[class] })
}

// Held returns how many rows Holdout sets aside.
func (s *Split) Held(share float64) int {
	_, total := s.quota(share)
	return total
}

func (s *Split) quota(share float64) (byClass []int, total int) {
	byClass, seen := make([]int, len(s.counts)), 0
	for class, count := range s.counts {
		// Rounding the running total keeps many small classes from all rounding down.
		seen += count
		byClass[class] = max(0, min(count-1, int(math.Round(share*float64(seen)))-total))
		total += byClass[class]
	}
	return byClass, total
}

// Fold sets aside the k-th of the given number of folds, dealt like cards.
func (s *Split) Fold(k, folds int) (kept, held Rows) {
	dealt := make([]int, len(s.counts))
	for class := 1; class < len(dealt); class++ {
		dealt[class] = dealt[class-1] + s.counts[class-1]
	}
	return s.divide(func(class, place int) bool { return (dealt[class]+place)%folds == k })
}

func (s *Split) divide(isHeld func(class, place int) bool) (kept, held Rows) {
	n := s.rows.Table.Rows()
	kept, held = s.rows, s.rows
	kept.Mask, held.Mask = NewMask(n), NewMask(n)
	next := append([]int(nil), s.before...)
	for row := range n {
		trimAt(row)
		if !s.rows.Mask.Has(row) {
			continue
		}
		class := s.class(row)
		// The key leaves out the class's number, so that respelling labels changes nothing.
		if isHeld(class, Permute(next[class], s.counts[class], s.seed)) {
			held.Mask.Add(row)
		} else {
			kept.Mask.Add(row)
		}
		next[class]++
	}
	return kept, held
}

func (s *Split) class(row int) int {
	if s.rows.Class == nil {
		return 0
	}
	return int(s.rows.Class[row])
}

// Permute returns the place of i in a random order of 0 … n−1 that the key selects.
// It is a Feistel network on the bits of n, applied until the result is in range.
func Permute(i, n int, key uint64) int {
	half := (bits.Len(uint(n-1)) + 1) / 2
	mask, x := uint64(1)<<half-1, uint64(i)
	key = mix(key)
	for {
		left, right := x>>half, x&mask
		for round := range uint64(4) {
			left, right = right, left^mix(key+round<<32+right)&mask
		}
		if x = left<<half | right; x < uint64(n) {
			return int(x)
		}
	}
}
