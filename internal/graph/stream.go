package graph

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// These count parameters.
const (
	longestStretch = 1 << 13 // stays in cache from its sum to its update
	shortestShared = 1 << 10 // is worth handing to a core that is already at work
	fewestWide     = 1 << 12 // sparse weights cost less to sum than their entries do to sort
	cached         = 1 << 18 // fit in cache, with a copy of their gradient for each group
)

// A Stream hands over the gradients of minibatches a stretch of parameters at a time, on all
// workers. So each stretch is summed, penalised and used while it is in cache, and the
// gradient of a wide first layer is never whole in memory.
type Stream struct {
	risk    *Risk
	batches *design.Batches
	job     design.Job
	// wide is the first layer's weights for levels and LIBSVM values, if they are postponed.
	wide      span
	postponed design.Postponed
	workers   []streamWorker
	task      func(worker, task int)

	// The step in progress.
	parts     [][]float64
	stretches []stretch
	tasks     int
	apply     func(from int, grad []float64)

	shrunk
}

// A stretch is summed from a place in the parts or, if it is wide, from a band.
type stretch struct {
	span
	wide    bool
	source  int
	penalty float64
}

type streamWorker struct {
	grad    []float64
	penalty *penalty
	err     error
}

// shrunk is the state of plain gradient steps, under which a ridge shrinks all wide weights alike.
// Within an epoch that is left to postponed.Scale, and only the rows of the entries are touched.
type shrunk struct {
	lazy        bool
	scatter     float64 // the factor on this step's postponed product
	widePenalty float64 // as the epoch began
}

// Stream returns a stream of the risk's gradients on batches.
func (r *Risk) Stream(batches *design.Batches) *Stream {
	x := batches.Matrix()
	s := &Stream{risk: r, batches: batches, workers: make([]streamWorker, x.Workers())}
	s.job, s.task = design.Job{Size: 1 + r.Size(), Cost: r.Cost(), Add: r.addTile}, s.finishShare
	units := r.loss.firstUnits
	weights := (x.Inputs() - x.DenseInputs()) * units
	used := float64(x.Count/batches.PerEpoch) * (x.Entries - float64(x.DenseInputs())) * float64(units)
	if x.Rows().Ranks == nil && float64(weights) > min(cached, max(fewestWide, 4*used)) {
		s.wide = span{x.DenseInputs() * units, x.Inputs() * units}
		s.job.Size, s.job.Postponed = s.job.Size-weights, &s.postponed
	}
	return s
}

// Wide reports whether the stream spares a copy of a wide first layer's gradient.
func (s *Stream) Wide() bool { return s.job.Postponed != nil }

// Step returns a minibatch's risk at theta, and calls apply on each stretch of its gradient,
// which may then change that stretch of theta.
//
// A positive rate says that apply only subtracts rate·grad, and that the batches come in order.
// Step may then move wide weights itself, and they are right again once an epoch ends.
func (s *Stream) Step(theta []float64, epoch, batch int, rate float64, apply func(from int, grad []float64)) (float64, error) {
	loss := s.risk.loss
	loss.theta, s.apply = theta, apply
	l2, alike := s.risk.L2.shared(s.wide)
	if lazy := s.Wide() && rate > 0 && alike; lazy != s.lazy || s.stretches == nil {
		s.lazy = lazy
		s.cut()
	}
	if batch == 0 || !s.lazy {
		s.postponed.Scale, s.widePenalty = 1, 0
	}
	if batch == 0 && s.lazy {
		s.widePenalty = l2 / 2 * kernel.Dot(s.wide.of(theta), s.wide.of(theta))
	}

	var err error
	if s.parts, err = s.batches.Select(epoch, batch).Parts(s.job); cmp.Or(err, loss.err()) != nil {
		return 0, cmp.Or(err, loss.err())
	}
	if s.lazy {
		s.shrink(rate, l2, batch == s.batches.PerEpoch-1)
	}
	s.tasks = s.sharers()
	s.batches.Matrix().Rows().Pool.Run(s.tasks, s.task)
	return s.total()
}

// shrink takes the ridge's part of a plain step on the wide weights.
func (s *Stream) shrink(rate, l2 float64, last bool) {
	scale := &s.postponed.Scale
	if *scale *= 1 - rate*l2; last || !(math.Abs(math.Log(*scale)) < 20) {
		weights := s.wide.of(s.risk.loss.theta)
		kernel.Scale(weights, *scale, weights)
		*scale = 1
	}
	s.scatter = -rate / *scale * s.batches.Factor()
}

// cut divides the parameters into stretches.
func (s *Stream) cut() {
	s.stretches = s.stretches[:0]
	units, weights := s.risk.loss.firstUnits, s.wide.to-s.wide.from
	if s.Wide() {
		inputs := max(1, longestStretch/units)
		if s.lazy { // needs no memory for a band, and enough bands for the cores
			work := float64(s.batches.Matrix().Count/s.batches.PerEpoch) * s.batches.Matrix().Entries * float64(units)
			inputs = max(1, 2*weights/units/(1+int(min(64, work/longestStretch/4))))
		}
		s.postponed.BandBits = bits.Len(uint(inputs)) - 1
		length := units << s.postponed.BandBits
		for from := s.wide.from; from < s.wide.to; from += length {
			s.stretches = append(s.stretches, stretch{span: span{from, min(from+length, s.wide.to)}, wide: true, source: len(s.stretches)})
		}
	}
	s.cutEvenly(span{0, s.wide.from}, 1)
	s.cutEvenly(span{s.wide.to, s.risk.Size()}, 1-weights)
}

// cutEvenly adds the stretches of parameters that are at a distance from their sums.
func (s *Stream) cutEvenly(all span, distance int) {
	size := all.to - all.from
	count := max(min(2, size/shortestShared), (size+longestStretch-1)/longestStretch)
	for i := range count {
		part := span{all.from + i*size/count, all.from + (i+1)*size/count}
		s.stretches = append(s.stretches, stretch{span: part, source: part.from + distance})
	}
}

// sharers returns how many tasks share the stretches, which changes no result.
func (s *Stream) sharers() int {
	switch {
	case len(s.parts) == 1 && len(s.stretches) <= 3:
		return 1 // they are not worth another core's waking
	case s.risk.Size() <= cached:
		return min(len(s.stretches), len(s.workers)) // so that each tends to stay with one core
	}
	return len(s.stretches)
}

func (s *Stream) finishShare(worker, task int) {
	for i := task; i < len(s.stretches); i += s.tasks {
		s.finish(&s.workers[worker], &s.stretches[i])
	}
}

// finish sums a stretch of the gradient, and applies it.
func (s *Stream) finish(w *streamWorker, at *stretch) {
	theta := s.risk.loss.theta
	if at.wide && s.lazy {
		s.postponed.AddTo(at.of(theta), at.source, s.scatter)
		return
	}
	if w.penalty == nil && w.err == nil {
		w.penalty, w.err = newPenalty(&s.risk.L2, s.risk.Size())
	}
	if w.err != nil {
		return
	}
	grad := slices.Grow(w.grad[:0], at.to-at.from)[:at.to-at.from]
	if w.grad = grad; at.wide {
		clear(grad)
		s.postponed.AddTo(grad, at.source, s.batches.Factor())
	} else {
		design.AddParts(grad, s.parts, at.source, s.batches.Factor())
	}
	if at.penalty, w.err = w.penalty.on(at.span, theta, grad); w.err == nil {
		s.apply(at.from, grad)
	}
}

// total returns the step's loss and penalty.
func (s *Stream) total() (total float64, err error) {
	var loss [1]float64
	design.AddParts(loss[:], s.parts, 0, s.batches.Factor())
	total = loss[0] + s.widePenalty
	for i := range s.stretches {
		total += s.stretches[i].penalty
	}
	for i := range s.workers {
		err = cmp.Or(err, s.workers[i].err)
	}
	return total, err
}

// Eval is [Risk.Eval] on all the batches' rows, as the mean of an epoch's steps.
func (s *Stream) Eval(grad, theta []float64) (mean float64, err error) {
	if grad == nil {
		return s.risk.Eval(s.batches.Matrix(), nil, theta)
	}
	clear(grad)
	share := 1 / float64(s.batches.PerEpoch)
	add := func(from int, part []float64) { kernel.Axpy(grad[from:][:len(part)], share, part) }
	for batch := 0; batch < s.batches.PerEpoch && err == nil; batch++ {
		var risk float64
		risk, err = s.Step(theta, 0, batch, 0, add)
		mean += share * risk
	}
	return mean, err
}
