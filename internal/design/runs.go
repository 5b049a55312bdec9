package design

import (
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/storage"
)

// Runs deal minibatches from views of one matrix at the same time. Each has one core, and jobs
// that are Single. They share the memory for windows or, if all the rows fit in that, one copy of those.
type Runs struct {
	budget int     // bytes in the window of each
	common *window // nil if the rows do not fit
}

// Runs prepares for so many.
func (m *Matrix) Runs(count int) (*Runs, error) {
	budget := min(2*windowBytes, m.Room()/2)
	r := &Runs{budget: budget / count}
	if m.rows.Frequency != nil {
		return r, nil // each may have a Portion with weights of its own
	}
	all := m.Batches(m.Count, 0)
	if err := all.prepare(true); err != nil || all.rows*all.window.rowBytes() > budget {
		return r, err
	}
	r.common, all.window.sources = all.window, make([]int32, all.rows)
	return r, r.common.fill(indices.UpTo[int](len(all.counts)))
}

// Among makes b one of the runs, unless they are nil. Its matrix must differ from theirs only by a narrower mask.
func (b *Batches) Among(r *Runs) *Batches {
	if r != nil {
		b.runs, b.budget = r, r.budget
	}
	return b
}

// Borrow has a view that is [Matrix.Alone] use the tiles of another from now on.
func (m *Matrix) Borrow(other *Matrix) { m.workspace = other.workspace }

// pick is fill for a window that only points into the common one.
func (w *window) pick(blocks []int) {
	common, blockRows := w.common, storage.Of(w.matrix.rows.Table).BlockRows()
	w.records, w.sparse, w.places = common.records, common.sparse, resize(w.places, len(w.order))[:0]
	for _, block := range blocks {
		first := common.firsts[block]
		for i, row := range common.sources[first:][:common.counts[block]] {
			if w.matrix.rows.Mask.Has(block*blockRows + int(row)) {
				w.places = append(w.places, int32(first+i))
			}
		}
	}
}
