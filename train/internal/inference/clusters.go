package inference

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/train/internal/sample"
)

// clusterMeat returns the sum of each cluster's gradient times its transpose (Liang and Zeger 1986),
// and each column's number of clusters. With two columns it adds their sums, and takes away that
// of their intersections (Cameron, Gelbach and Miller 2011).
func (f *Fit) clusterMeat(columns []*datasets.Column) (meat kernel.Matrix, counts []int, err error) {
	ways := [][]*datasets.Column{columns}
	if len(columns) == 2 {
		ways = [][]*datasets.Column{columns[:1], columns[1:], columns}
	}
	meat = kernel.NewMatrix(f.Root.Rows, f.Root.Rows)
	for _, way := range ways {
		c := clustering{Fit: f, columns: way, meat: kernel.NewMatrix(meat.Rows, meat.Rows), workers: f.newWorkers()}
		if err := c.add(0, math.MaxUint64); err != nil {
			return meat, nil, err
		}
		factor := float64(c.count) / float64(c.count-1)
		switch {
		case c.count < 2:
			return meat, nil, fmt.Errorf("%s: column %q is the same in every training row, and --cluster needs at least 2 clusters", f.rows.Table.Name(), way[0].Name)
		case len(way) == 2:
			factor = -factor
		default:
			counts = append(counts, c.count)
		}
		kernel.Axpy(meat.Data, factor, c.meat.Data)
	}
	return meat, counts, nil
}

// A clustering sums over the clusters of one column, or the intersections of two. It knows a
// cluster by a key, a hash of its cells, and takes as many at once as memory allows.
type clustering struct {
	*Fit
	columns []*datasets.Column
	meat    kernel.Matrix
	count   int
	workers []worker
}

// add adds the clusters whose keys are from low to high.
func (c *clustering) add(low, high uint64) error {
	const few, perKey = 1 << 20, 8 // in numbers' worth of memory
	size := c.Root.Rows
	room := min(few+int(float64(c.X.Count)*c.X.Entries/8), c.X.Room()/32)
	slots, err := c.list(low, high, max(1, room/(size+perKey)))
	if errors.Is(err, errCrowded) {
		middle := low + (high-low)/2
		if err = c.add(low, middle); err == nil {
			err = c.add(middle+1, high)
		}
		return err
	}
	if err != nil {
		return err
	}

	gradients := kernel.NewMatrix(len(slots), size)
	err = c.X.Sum(gradients.Data, 3*c.PassCost(), func(t *design.Tile, sums []float64) {
		to, from := t.ScratchCodes()[:0], t.ScratchCodes()[:0]
		c.eachKey(t, low, high, func(row int, key uint64) { to, from = append(to, slots[key]), append(from, int32(row)) })
		c.workers[t.Worker].addGradients(kernel.Matrix{Data: sums}, t, c.slopes(t), to, from)
	})
	c.addSquares(c.meat, gradients, &c.workers[0].whitened)
	c.count += len(slots)
	return err
}

var errCrowded = errors.New("too many clusters to take at once")

// list numbers the keys from low to high that any machine has, unless there are more than most.
func (c *clustering) list(low, high uint64, most int) (map[uint64]int32, error) {
	found := make([]map[uint64]int32, c.X.Workers())
	for worker := range found {
		found[worker] = map[uint64]int32{}
	}
	err := c.X.Bare().Each(60, func(t *design.Tile) {
		if own := found[t.Worker]; len(own) <= most {
			c.eachKey(t, low, high, func(_ int, key uint64) { own[key] = 0 })
		}
	})
	if err != nil {
		return nil, err
	}
	slots := found[0]
	for _, own := range found[1:] {
		maps.Copy(slots, own)
	}
	crowded, err := collective.Any(c.rows.Ranks, len(slots) > most)
	if crowded || err != nil {
		return nil, cmp.Or(err, errCrowded)
	}
	all, err := collective.Gather(c.rows.Ranks, slices.Collect(maps.Keys(slots)))
	keys := slices.Concat(all...)
	slices.Sort(keys)
	if keys = slices.Compact(keys); len(keys) > most {
		return nil, errCrowded
	}
	for slot, key := range keys {
		slots[key] = int32(slot)
	}
	return slots, err
}

// eachKey visits the tile's rows that have weight, and a key from low to high.
func (c *clustering) eachKey(t *design.Tile, low, high uint64, visit func(row int, key uint64)) {
	var cells [2][]float64
	for way, column := range c.columns {
		cells[way] = sample.Cells(t, column)
	}
	for i, weight := range t.Weight {
		var key uint64
		for _, values := range cells[:len(c.columns)] {
			key = design.Mix(key ^ math.Float64bits(values[i]+0)) // adding 0 turns −0 into 0
		}
		if weight > 0 && key-low <= high-low {
			visit(i, key)
		}
	}
}
