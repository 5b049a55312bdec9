package graph

import (
	"math"
	"math/bits"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A wideLayer is the first layer's weights for levels and LIBSVM values, where they are too
// many to sum a gradient for in each group. That gradient is postponed, and formed in bands.
type wideLayer struct {
	span
	units     int
	work      float64 // multiply-adds in a batch's gradient
	postponed design.Postponed

	// Unless into is nil, a band's gradient times factor is added straight to it, with no
	// penalty. That touches only the weights of the batch's entries.
	into   []float64
	factor float64

	penalty float64 // as an epoch of plain steps began
}

// findWide returns nil if dense sums are as good, or if machines must exchange them.
func findWide(batches *design.Batches, units int) *wideLayer {
	const (
		fewestWeights = 1 << 12 // cost less to sum than their entries do to sort
		spareValues   = 1 << 22 // may be postponed however few the weights
	)
	x := batches.Matrix()
	rows, entries := float64(x.Count/batches.PerEpoch), x.Entries-float64(x.DenseInputs())
	w := &wideLayer{span: span{x.DenseInputs() * units, x.Inputs() * units}, units: units, work: rows * entries * float64(units)}
	weights, kept := float64(w.len()), rows*(float64(units)+2*entries)
	if x.Rows().Ranks != nil || weights <= min(cached, max(fewestWeights, 4*w.work)) || kept > max(spareValues, 4*weights) {
		return nil
	}
	return w
}

// bands cuts the layer into stretches. Those that are added straight to a vector need not
// fit in cache, so there are only enough for the cores.
func (w *wideLayer) bands() (stretches []stretch) {
	const mostBands, bandWork = 64, 1 << 15
	inputs := longestStretch / w.units
	if w.into != nil {
		inputs = 2 * w.len() / w.units / (1 + int(min(mostBands, w.work/bandWork)))
	}
	w.postponed.BandBits = bits.Len(uint(max(1, inputs))) - 1
	length := w.units << w.postponed.BandBits
	for from := w.from; from < w.to; from += length {
		stretches = append(stretches, stretch{span: span{from, min(from+length, w.to)}, wide: true, source: len(stretches)})
	}
	return stretches
}

// plainStep is Step at a rate, with one λ for the whole wide layer. The ridge then shrinks all
// those weights alike, so until the epoch ends that is kept as a scale that multiplies them.
func (s *Stream) plainStep(theta []float64, epoch, batch int, rate, l2 float64, apply Apply) (float64, error) {
	w := s.wide
	scale, weights := &w.postponed.Scale, w.of(theta)
	if batch == 0 {
		*scale, w.penalty = 1, l2/2*kernel.Dot(weights, weights)
	}
	s.aim(theta)
	if err := s.sum(theta, epoch, batch); err != nil {
		return 0, err
	}
	if *scale *= 1 - rate*l2; batch == s.batches.PerEpoch-1 || !(math.Abs(math.Log(*scale)) < 20) {
		kernel.Scale(weights, *scale, weights)
		*scale = 1
	}
	w.factor = -rate / *scale
	risk, err := s.handOver(apply)
	return risk + w.penalty, err
}

// Wide reports whether the stream spares a copy of a wide first layer's gradient.
func (s *Stream) Wide() bool { return s.wide != nil }

// Eval is [Risk.Eval] on all the rows, as the mean of an epoch's batches. The stream must be Wide.
func (s *Stream) Eval(grad, theta []float64) (float64, error) {
	if grad == nil {
		return s.risk.Eval(s.batches.Matrix(), nil, theta)
	}
	clear(grad)
	s.aim(grad)
	w, share, mean := s.wide, 1/float64(s.batches.PerEpoch), 0.0
	w.factor, w.postponed.Scale = share, 1
	add := func(from int, part []float64) { kernel.Axpy(grad[from:][:len(part)], share, part) }
	for batch := range s.batches.PerEpoch {
		risk, err := s.step(theta, 0, batch, add)
		if err != nil {
			return 0, err
		}
		mean += share * risk
	}
	penalty, err := s.risk.penalty.on(w.span, theta, w.of(grad))
	return mean + penalty, err
}

// aim sets where the wide layer's gradient goes.
func (s *Stream) aim(into []float64) {
	changed := (into == nil) != (s.wide.into == nil)
	if s.wide.into = into; changed {
		s.cut()
	}
}
