package convex

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// exchange changes the working set to the given inputs, and takes only the newcomers' rows of the
// Hessian. Those that stay keep their places, and so their part of the factor. It reports
// whether that was possible, and quicker than starting afresh.
func (g *proximal) exchange(inputs []int) (bool, error) {
	q, old := &g.hessian, g.working()
	plain := g.X.DenseInputs() == g.X.Inputs() && g.alike(len(inputs)) && !g.Limits.hasRows()
	if !plain || g.stale || g.sub.implicit != nil || q.every > 1 || len(inputs) > min(g.X.Inputs()-1, g.mostWorking()) {
		return false, nil
	}
	added := slices.DeleteFunc(slices.Clone(inputs), func(j int) bool { return has(q.head.Inputs, j) })
	if 2*len(added) > len(inputs) {
		return false, nil
	}
	working, places := g.makeRoom(inputs, added)
	var stayed, stayedAt []int
	for place, j := range old {
		if working[place] == j {
			stayed, stayedAt = append(stayed, j), append(stayedAt, place)
		}
	}
	rows := kernel.NewMatrix(len(added), len(working))
	err := q.rows.MeanGram(rows.Data, g.X.Extension(stayed, added), func(t *design.Tile, _ []float64) []float64 {
		return g.ownCurvature(t, q.at).Row(0)
	})
	q.matrix = enlarge(q.matrix, len(working), g.roomFor(len(working)))
	for b, other := range slices.Concat(stayedAt, places) {
		column := q.matrix.Row(other)
		for a, place := range places {
			column[place] = rows.Data[a*rows.Stride+b]
			q.matrix.Data[place*q.matrix.Stride+other] = column[place]
		}
	}
	g.sub.inputs, q.head = working, g.X.Subset(slices.Sorted(slices.Values(working)))
	g.sub.resize(q.matrix, len(working))
	g.version++
	return true, err
}

// makeRoom gives the added inputs the places of those no longer wanted, and then new ones.
func (g *proximal) makeRoom(wanted, added []int) (working, places []int) {
	working = slices.Clone(g.working())
	for place, j := range working {
		if len(places) < len(added) && !has(wanted, j) {
			working[place], places = added[len(places)], append(places, place)
			g.sub.face.release(place)
		}
	}
	for _, j := range added[len(places):] {
		working, places = append(working, j), append(places, len(working))
	}
	return working, places
}

func has(sorted []int, value int) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}

// roomFor returns the size that a matrix of the given size should have room to grow to. Memory
// costs nothing until it is written, whereas a large matrix that moves leaves a hole behind.
func (g *proximal) roomFor(size int) int {
	const large = 600
	if size < large {
		return size + size/4
	}
	return max(size, min(g.mostWorking(), g.X.Inputs(), g.X.Count*5/4)*g.Outputs)
}

// enlarge returns a square matrix without gaps, which has the old one in its corner and whatever
// it finds elsewhere. If it cannot use the old one's memory, it takes enough for the size room.
func enlarge(old kernel.Matrix, size, room int) kernel.Matrix {
	h := kernel.Matrix{Data: old.Data, Rows: size, Cols: size, Stride: size}
	if cap(h.Data) < size*size {
		h.Data = make([]float64, max(size, room)*max(size, room))
	}
	h.Data = h.Data[:size*size]
	for a := old.Rows - 1; a >= 0 && size > old.Rows; a-- {
		copy(h.Row(a), old.Row(a))
	}
	return h
}

// reshape is enlarge for a matrix whose entries are no longer wanted.
func reshape(old kernel.Matrix, size, room int) kernel.Matrix {
	return enlarge(kernel.Matrix{Data: old.Data}, size, room)
}
