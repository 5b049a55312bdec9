package design

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

const (
	partCost   = 150     // operations for each of a part's sums that repay handing it to another core
	gatherCost = 20      // operations in the time that fetching one of a row's values takes
	partGap    = 2048    // values, so that a core that prefetches past its own part takes none of the next
	partValues = 1 << 23 // in all the parts, unless two need more
)

// A Job is what to add up over the tiles of a minibatch. The tiles hold inputs, targets,
// weights and offsets, but no place in the table.
type Job struct {
	Size int     // of the sums
	Cost float64 // the operations that Add takes for a row
	Add  func(t *Tile, sums []float64)
	// Random gives each tile a Key.
	Random bool
	// Single says that Add reads the dense inputs only as [DenseRows] in float32, and so they are kept like that.
	Single bool
	// Postponed, unless nil, takes the part of each [Tile.AddMulT] that is not dense.
	Postponed *Postponed
}

// A batchPass is the job in progress. Each group of rows adds to a part of its own.
type batchPass struct {
	Job
	parts   [][]float64
	buffers []float64
	chosen  []int32 // the records of the batch that are in the window in hand
	fresh   bool    // the parts hold nothing yet
	task    func(worker, group int)
}

// Mean is like [Matrix.Mean] for the selected batch.
func (b *Batches) Mean(mean []float64, cost float64, add func(t *Tile, sums []float64)) error {
	parts, err := b.Parts(Job{Size: len(mean), Cost: cost, Add: add})
	if err == nil {
		kernel.Scale(mean, b.Factor(), Total(mean, parts, 0))
	}
	return err
}

// Factor turns a batch's sum into its mean. It divides by an equal share of the total
// weight, so that an epoch's means average to the mean over all the rows.
func (b *Batches) Factor() float64 { return float64(b.PerEpoch) / b.matrix.Weight }

// Total returns that of the parts, for as many sums as there is room, from a place in them on. It
// lies in room, unless there is only one part.
func Total(room []float64, parts [][]float64, from int) []float64 {
	total := parts[0][from:][:len(room)]
	for _, part := range parts[1:] {
		kernel.Add(room, total, part[from:])
		total = room
	}
	return total
}

// Parts does a job on the selected batch, and leaves it to the caller to add up the parts
// of the sums. Their number depends on the work alone. They last until the next job.
func (b *Batches) Parts(job Job) ([][]float64, error) {
	rows := &b.matrix.rows
	if err := b.run(job); err != nil {
		return nil, rows.Ranks.Fail(err)
	}
	parts := b.pass.parts
	if rows.Ranks == nil || job.Size == 0 {
		return parts, nil
	}
	return parts[:1], rows.Sum(Total(parts[0], parts, 0))
}

func (b *Batches) run(job Job) error {
	if err := b.plan(job.Single || b.runs != nil); err != nil {
		return err
	}
	from, to := b.batch*b.rows/b.PerEpoch, (b.batch+1)*b.rows/b.PerEpoch
	p := &b.pass
	p.begin(job, b.groups(job, to-from))
	if from == to {
		clear(p.parts[0]) // other machines have this batch's rows
	}
	for ; from < to; from, p.fresh = from+len(p.chosen), false {
		after, _ := slices.BinarySearch(b.starts, from+1)
		w := after - 1
		if err := cmp.Or(b.matrix.rows.Context.Err(), b.load(w)); err != nil {
			return err
		}
		p.chosen = b.window.order[from-b.starts[w] : min(to, b.starts[w+1])-b.starts[w]]
		b.matrix.rows.Pool.Run(len(p.parts), p.task)
	}
	return nil
}

// groups returns how many share so many rows: one for each tile, or two, if the work and
// the memory allow. It is a power of two, which keeps the usual numbers of cores busy.
func (b *Batches) groups(job Job, rows int) int {
	if b.runs != nil {
		return 1
	}
	m := b.matrix
	work := float64(rows) * (job.Cost + gatherCost*m.Entries)
	repaid := int(work / max(minGroupCost, partCost*float64(job.Size)))
	fitting := min(m.Room()/4/8, partValues) / bufferStride(job.Size)
	groups := min(maxGroups, repaid, max(2, min(fitting, ceilDiv(rows, m.tileRows))))
	return 1 << (bits.Len(uint(max(1, groups))) - 1)
}

func (p *batchPass) begin(job Job, groups int) {
	stride := bufferStride(job.Size) + min(job.Size, partGap)&^7
	p.Job, p.fresh, p.parts, p.buffers = job, true, p.parts[:0], resize(p.buffers, groups*stride)
	for group := range groups {
		p.parts = append(p.parts, p.buffers[group*stride+lossOffset:][:job.Size])
	}
	if job.Postponed != nil {
		job.Postponed.begin(groups)
	}
}

// runGroup cuts a group's rows into the fewest tiles, of about equal size.
func (b *Batches) runGroup(worker, group int) {
	p, t := &b.pass, b.matrix.tile(worker)
	if p.fresh {
		clear(p.parts[group])
	}
	perGroup := inEights(len(p.chosen), len(p.parts))
	rows := p.chosen[min(group*perGroup, len(p.chosen)):min((group+1)*perGroup, len(p.chosen))]
	clear(t.effects)
	for len(rows) > 0 {
		count := min(len(rows), t.capacity, inEights(len(rows), ceilDiv(len(rows), t.capacity)))
		b.window.gather(t, rows[:count])
		if t.postponed, t.group = p.Postponed, group; p.Random {
			t.Key = Mix(b.key(b.batch)+uint64(rows[0])) | 1
		}
		p.Add(t, p.parts[group])
		rows = rows[count:]
	}
}

// inEights returns one of so many shares of n, rounded up to whole vectors.
func inEights(n, shares int) int { return 8 * ceilDiv(n, 8*shares) }
