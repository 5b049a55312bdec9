// Package indices lists positions, in order or by a measure.
package indices

import (
	"cmp"
	"slices"
)

// UpTo returns 0, 1, … n−1.
func UpTo[T int | int32](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(i)
	}
	return all
}

// Largest sorts positions by falling size, the earlier of equal ones first, and returns at most n of them.
func Largest(positions []int, n int, size func(int) float64) []int {
	slices.SortFunc(positions, func(a, b int) int { return cmp.Or(cmp.Compare(size(b), size(a)), a-b) })
	return positions[:min(n, len(positions))]
}
