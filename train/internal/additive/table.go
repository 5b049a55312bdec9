package additive

import (
	"slices"

	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
)

// A table gives each cell of two axes, merged into so many bins, an effect of its own. The effects
// have a normal prior that weighs as much as the given curvature, and gain is the log of the
// marginal likelihood that they add.
type table struct {
	bins        int
	prior, gain float64
}

// A cell holds its rows' total slope and curvature, and the total of their squared slopes.
type cell struct{ slope, curvature, squares float64 }

func (c cell) plus(d cell) cell {
	return cell{c.slope + d.slope, c.curvature + d.curvature, c.squares + d.squares}
}

// A tally is one worker's memory for tables.
type tally struct {
	a, b         scale  // of the cells
	cells, spare []cell // by a's bin, then b's, then output
	// For each cell that has rows:
	curvatures, evidence, logs []float64
}

// best returns the table of two axes that gains most.
func (t *tally) best(s *sample, a, b *axis) (best table) {
	t.count(s, a, b)
	for bins := finest; bins >= 2; bins /= 2 {
		if bins > 2 && bins >= 2*max(a.ordered, b.ordered) {
			continue // as it is the next one
		}
		t.merge(s.outputs, bins)
		if merged := t.judge(s.dispersion, bins); merged.gain >= best.gain {
			best = merged
		}
	}
	return best
}

// judge tries a few priors for the cells. The gain is
//
//	½·Σ slope²/(dispersion·(curvature + prior)) − free·log(1 + curvature/prior)
//
// A cell whose rows scatter more than most has its own dispersion, or one outlier would pass for an interaction.
func (t *tally) judge(dispersion float64, bins int) (best table) {
	curvatures, evidence := t.curvatures[:0], t.evidence[:0]
	for _, c := range t.cells {
		if c.curvature > 0 {
			curvatures = append(curvatures, c.curvature)
			evidence = append(evidence, c.slope*c.slope*c.curvature/max(dispersion*c.curvature, c.squares))
		}
	}
	t.curvatures, t.evidence, t.logs = curvatures, evidence, slices.Grow(t.logs[:0], len(evidence))[:len(evidence)]
	// The main effects have already taken the means of the table's rows and columns.
	free := (1 - 1/float64(t.a.size)) * (1 - 1/float64(t.b.size))
	mean := kernel.Sum(curvatures) / float64(len(curvatures))
	for _, prior := range [...]float64{mean / 32, mean / 4, mean * 2} {
		explained := 0.0
		for i, e := range evidence {
			explained += e / (curvatures[i] + prior)
		}
		kernel.Standardize(t.logs, curvatures, -prior, 1/prior)
		kernel.Log(t.logs, t.logs)
		if gain := (explained - free*kernel.Sum(t.logs)) / 2; gain > best.gain {
			best = table{bins, prior, gain}
		}
	}
	return best
}

// count sums the sample's rows in the finest cells.
func (t *tally) count(s *sample, a, b *axis) {
	t.a, t.b, t.cells = a.scale, b.scale, zeroed(t.cells, a.size*b.size*s.outputs)
	cells, codesA, codesB, columns, outputs := t.cells, a.codes, b.codes[:len(a.codes)], b.size, s.outputs
	for i := range s.residuals {
		r := &s.residuals[i]
		c := &cells[(int(codesA[r.row])*columns+int(codesB[r.row]))*outputs+int(r.output)]
		*c = c.plus(cell{r.slope, r.curvature, r.slope * r.slope})
	}
}

// merge sums the cells into those of at most so many ordered bins.
func (t *tally) merge(outputs, bins int) {
	a, b := t.a.merged(bins), t.b.merged(bins)
	if a == t.a && b == t.b {
		return
	}
	places := make([]int, 0, finest*4) // in a merged row, of each of a row's cells
	for j := range t.b.size * outputs {
		places = append(places, t.b.coarse(j/outputs, bins)*outputs+j%outputs)
	}
	merged := zeroed(t.spare, a.size*b.size*outputs)
	for i := range t.a.size {
		from, to := t.cells[i*len(places):][:len(places)], merged[t.a.coarse(i, bins)*b.size*outputs:]
		for j, place := range places {
			to[place] = to[place].plus(from[j])
		}
	}
	t.a, t.b, t.cells, t.spare = a, b, merged, t.cells
}

// subtract takes a table's effects out of the sample's slopes.
func (t *tally) subtract(s *sample, a, b *axis, best table) {
	t.count(s, a, b)
	binsA, binsB := indices.UpTo[int](a.size), indices.UpTo[int](b.size) // of each code
	for bins := finest; bins >= best.bins; bins /= 2 {
		t.a.coarsen(binsA, bins)
		t.b.coarsen(binsB, bins)
		t.merge(s.outputs, bins)
	}
	for i := range s.residuals {
		r := &s.residuals[i]
		c := t.cells[(binsA[a.codes[r.row]]*t.b.size+binsB[b.codes[r.row]])*s.outputs+int(r.output)]
		r.slope -= r.curvature * c.slope / (c.curvature + best.prior)
	}
}

func zeroed(cells []cell, size int) []cell {
	cells = slices.Grow(cells[:0], size)[:size]
	clear(cells)
	return cells
}
