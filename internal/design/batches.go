package design

import (
	"math/bits"
	"sync/atomic"

	"github.com/descent/descent/internal/storage"
)

// windowBytes bounds the rows that are shuffled together.
const windowBytes = 16 << 20

// Batches deals a matrix's weighted rows into minibatches of all but equal size. Which
// rows a batch has depends on the seed, the epoch and its number alone.
//
// An epoch passes through the table in windows. Each takes one block from every stretch
// of the table, so that it is a fair sample even of a sorted file, and shuffles their
// rows. A table that fits one window is shuffled perfectly.
type Batches struct {
	// PerEpoch is the number of batches in an epoch, the same on every machine.
	PerEpoch int

	matrix Portion
	seed   uint64
	budget int   // bytes in a window
	runs   *Runs // if b is one of several, one core takes all of a batch

	counts []int // this machine's rows with weight, by block; nil before the first use
	rows   int   // and in all

	epoch, batch int // as selected
	planned      int // the epoch that blocks and starts describe
	blocks       [][]int
	starts       []int // the place in the epoch of each window's first row, then the end
	loaded       int   // the window in hand, or -1
	window       *window
	pass         batchPass
}

// Batches returns the minibatches of at most size rows. They cost nothing until used.
func (m *Matrix) Batches(size int, seed uint64) *Batches {
	perEpoch := max(1, ceilDiv(m.Count, max(1, min(size, m.Count))))
	return &Batches{PerEpoch: perEpoch, matrix: m.Whole(), seed: seed, budget: min(windowBytes, m.Room()/2), planned: -1, loaded: -1}
}

// Matrix returns the rows that are dealt.
func (b *Batches) Matrix() Portion { return b.matrix }

// Select makes a batch the one that is summed, and returns b.
func (b *Batches) Select(epoch, batch int) *Batches {
	b.epoch, b.batch = epoch, batch
	return b
}

// plan shares the blocks among the selected epoch's windows.
func (b *Batches) plan(single bool) error {
	if b.counts == nil || b.window.single != single {
		if err := b.prepare(single); err != nil {
			return err
		}
	}
	if b.planned == b.epoch {
		return nil
	}
	windows := len(b.blocks)
	for w := range windows {
		b.blocks[w], b.starts[w+1] = b.blocks[w][:0], b.starts[w]
		for first := 0; first < len(b.counts); first += windows {
			if block := first + Permute(w, windows, b.key(^first)); block < len(b.counts) && b.counts[block] > 0 {
				b.blocks[w] = append(b.blocks[w], block)
				b.starts[w+1] += b.counts[block]
			}
		}
	}
	b.planned, b.loaded = b.epoch, -1
	return nil
}

// prepare counts the rows of each block, and settles the number of windows.
func (b *Batches) prepare(single bool) error {
	m, table := b.matrix, b.matrix.rows.Table
	counts := make([]atomic.Int32, storage.Of(table).Blocks())
	err := m.sum(nil, 4, false, func(t *Tile, _ []float64) {
		if m.thin != nil {
			m.thin(t)
		}
		counts[t.First/storage.Of(table).BlockRows()].Add(int32(countPositive(t.Weight)))
	})
	if err != nil {
		return err
	}
	b.counts, b.rows, b.planned = make([]int, len(counts)), 0, -1
	for block := range counts {
		b.counts[block] = int(counts[block].Load())
		b.rows += b.counts[block]
	}
	if b.window = newWindow(m, b.counts, single); b.runs != nil {
		b.window.common = b.runs.common
	}
	windows := max(1, min(storage.Of(table).Blocks(), ceilDiv(b.rows*b.window.rowBytes(), b.budget)))
	if windows == 2 && b.runs == nil && 2*b.budget <= m.Room()/2 {
		windows = 1 // which is filled once, and not in every epoch
	}
	b.blocks, b.starts = make([][]int, windows), make([]int, windows+1)
	b.pass.task = b.runGroup
	return nil
}

// load brings in a window and shuffles it.
func (b *Batches) load(w int) error {
	if b.loaded == w {
		return nil
	}
	b.loaded = -1
	if err := b.window.fill(b.blocks[w]); err != nil {
		return err
	}
	shuffle(b.window.order, b.key(w))
	b.loaded = w
	return nil
}

// key returns the seed of one of the selected epoch's random choices.
func (b *Batches) key(choice int) uint64 {
	return Mix(Mix(Mix(b.seed)+uint64(b.epoch)) + uint64(choice) + uint64(b.matrix.rows.Ranks.Rank())<<40)
}

// shuffle sets order to a random order of its indices, by Fisher and Yates's method.
func shuffle(order []int32, key uint64) {
	for i := range order {
		j, _ := bits.Mul64(Mix(key+uint64(i)), uint64(i+1))
		order[i] = order[j]
		order[j] = int32(i)
	}
}

func countPositive(weights []float64) (count int) {
	for _, w := range weights {
		if w > 0 {
			count++
		}
	}
	return count
}
