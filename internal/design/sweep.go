package design

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A reduction group is a fixed run of tiles that adds into one buffer. These set
// its size, from the work alone and never from the number of threads.
const (
	maxGroups    = 128
	minGroupCost = 150_000 // operations worth handing to another core
	bufferCost   = 400     // operations that make clearing and adding one sum negligible
	bufferValues = 1 << 20 // in the buffers that are in use at once, unless each worker needs more
	oneGroup     = 0       // as a cost, has the caller visit all the tiles and leaves the workers free
)

// A workspace holds what a pass reuses, so that it allocates nothing.
type workspace struct {
	tiles   []*Tile
	buffers []float64
	errs    []error
	coarse  *coarseRows // nil until it is asked for
	pass    pass
	task    func(worker, task int)
}

type pass struct {
	matrix           *Matrix
	add              func(*Tile, []float64)
	total            []float64
	withInputs       bool
	tiles, groupSize int
	firstGroup       int // of the wave in progress
}

func newWorkspace(workers int) *workspace {
	w := &workspace{tiles: make([]*Tile, workers), errs: make([]error, workers)}
	w.task = w.runGroup
	return w
}

// Mean sets mean to the total of what add adds for each tile, divided by the total
// weight. add runs on all workers at once, and takes about cost operations a row.
func (m *Matrix) Mean(mean []float64, cost float64, add func(t *Tile, sums []float64)) error {
	err := m.sum(mean, cost, true, add)
	kernel.Scale(mean, 1/m.Weight, mean)
	return err
}

// Sum is Mean without the division.
func (m *Matrix) Sum(total []float64, cost float64, add func(t *Tile, sums []float64)) error {
	return m.sum(total, cost, true, add)
}

// Each calls visit for each of this machine's tiles, on all workers at once.
func (m *Matrix) Each(cost float64, visit func(t *Tile)) error {
	return m.sum(nil, cost, true, func(t *Tile, _ []float64) { visit(t) })
}

// sum runs the groups in waves, and adds their buffers to total in order.
func (m *Matrix) sum(total []float64, cost float64, withInputs bool, add func(*Tile, []float64)) error {
	size, tiles := len(total), m.tileCount()
	groupSize := groupSize(tiles, size, cost*float64(m.tileRows))
	groups := ceilDiv(tiles, groupSize)
	fitting := max(2, m.Room()/4/(8*bufferStride(size)))
	wave := max(1, min(groups, fitting, max(m.Workers(), bufferValues/bufferStride(size))))
	if need := min(wave, groups-1) * bufferStride(size); need > len(m.buffers) {
		m.buffers = make([]float64, need)
	}

	clear(total)
	for _, t := range m.tiles {
		if t != nil {
			clear(t.effects)
		}
	}
	m.pass = pass{matrix: m, add: add, total: total, withInputs: withInputs, tiles: tiles, groupSize: groupSize}
	for ; m.pass.firstGroup < groups; m.pass.firstGroup += wave {
		count := min(wave, groups-m.pass.firstGroup)
		m.rows.Pool.Run(count, m.task)
		if err := m.takeError(); err != nil {
			return m.rows.Ranks.Fail(err)
		}
		for group := max(m.pass.firstGroup, 1); group < m.pass.firstGroup+count; group++ {
			kernel.Axpy(total, 1, m.buffer(group))
		}
	}
	if size == 0 {
		return nil
	}
	return m.rows.Sum(total)
}

// groupSize returns the tiles in a group. A few groups are rounded up to a power of two, so that
// no worker is left with the last.
func groupSize(tiles, sums int, tileCost float64) int {
	const few, plenty, leeway = 8, 16, 8 // buffers may cost leeway times more for a few, and that much less beyond plenty
	work, buffer := float64(tiles)*tileCost, bufferCost*float64(sums)
	groups := min(work/max(minGroupCost, buffer), max(plenty, work/(leeway*max(buffer, 1))), maxGroups)
	if groups < few && work >= 2*max(minGroupCost, buffer/leeway) {
		groups = max(2, math.Exp2(math.Ceil(math.Log2(groups))))
	}
	return max(1, ceilDiv(tiles, max(1, int(groups))))
}

// buffer returns where a group of the current wave adds. The very first needs no buffer.
func (w *workspace) buffer(group int) []float64 {
	p := &w.pass
	if group == 0 {
		return p.total
	}
	slot := group - max(p.firstGroup, 1)
	return w.buffers[slot*bufferStride(len(p.total))+lossOffset:][:len(p.total)]
}

// Sums start this far into their buffer, so that a gradient after a loss starts a cache line.
const lossOffset = 7

// bufferStride keeps two workers' sums off one cache line.
func bufferStride(size int) int { return (size + 23) &^ 7 }

func (w *workspace) runGroup(worker, task int) {
	p, group := &w.pass, w.pass.firstGroup+task
	m := p.matrix
	if w.errs[worker] == nil {
		w.errs[worker] = m.rows.Context.Err()
	}
	t, sums := m.tile(worker), w.buffer(group)
	clear(sums)
	end := min((group+1)*p.groupSize, p.tiles)
	for i := group * p.groupSize; i < end && w.errs[worker] == nil; i++ {
		if err := t.load(&m.rows, m.firstRow(i), p.withInputs); err != nil {
			w.errs[worker] = err
			return
		}
		if t.Last, t.ahead = i == end-1, nil; !t.Last && m.rows.packed == nil && m.tileRows == storage.Of(m.rows.Table).BlockRows() {
			t.ahead, _ = storage.Of(m.rows.Table).Memory(m.firstRow(i+1) / m.tileRows)
		}
		p.add(t, sums)
		w.errs[worker] = t.err
	}
}

// tile returns a worker's tile.
func (m *Matrix) tile(worker int) *Tile {
	switch t := m.tiles[worker]; {
	case t == nil || t.capacity != m.tileRows:
		m.tiles[worker] = newTile(m.layout, worker, m.tileRows)
	case t.layout != m.layout: // as in a Packing's next copy
		t.layout, t.perInput = m.layout, resize(t.perInput, m.layout.dense())
	}
	return m.tiles[worker]
}

func (w *workspace) takeError() error {
	defer clear(w.errs)
	for _, err := range w.errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Matrix) tileCount() int {
	table := m.rows.Table
	if m.rows.packed != nil {
		return ceilDiv(len(m.rows.packed.Rows), m.tileRows)
	}
	if m.blocks == nil {
		return ceilDiv(table.Rows(), m.tileRows)
	}
	if len(m.blocks) == 0 {
		return 0
	}
	last := len(m.blocks) - 1
	lastRows := min(storage.Of(table).BlockRows(), table.Rows()-m.blocks[last]*storage.Of(table).BlockRows())
	return ceilDiv(last*storage.Of(table).BlockRows()+lastRows, m.tileRows)
}

func (m *Matrix) firstRow(tile int) int {
	row, blockRows := tile*m.tileRows, storage.Of(m.rows.Table).BlockRows()
	if m.blocks == nil {
		return row
	}
	return m.blocks[row/blockRows]*blockRows + row%blockRows
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
