package graph

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/design"
)

// These count parameters.
const (
	longestStretch = 1 << 13 // stays in cache from its sum to its update
	shortestShared = 1 << 10 // is worth handing to a core that is already at work
	cached         = 1 << 18 // fit in cache, with a copy of their gradient for each group
)

// A Stream hands over the gradients of minibatches a stretch of parameters at a time, on all
// workers. So each stretch is summed, penalised and used while it is in cache, and the
// gradient is never whole in memory.
type Stream struct {
	risk      *Risk
	batches   *design.Batches
	job       design.Job
	wide      *wideLayer // nil if there is none
	stretches []stretch
	workers   []streamWorker
	task      func(worker, task int)

	// The step in progress.
	parts [][]float64 // of the sums: the loss, and then the gradient without the wide layer
	tasks int
	apply Apply
}

// Apply takes the gradient of the parameters from a place on. It may overwrite grad, and
// change those parameters.
type Apply = func(from int, grad []float64)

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

// Stream returns a stream of the risk's gradients on batches.
func (r *Risk) Stream(batches *design.Batches) *Stream {
	s := &Stream{
		risk: r, batches: batches, workers: make([]streamWorker, batches.Matrix().Workers()),
		job:  design.Job{Size: 1 + r.Size(), Cost: r.Cost(), Add: r.addGradient, Random: true, Single: r.loss.single},
		wide: findWide(batches, r.loss.firstUnits),
	}
	if s.task = s.finishShare; s.wide != nil {
		s.job.Size, s.job.Postponed = s.job.Size-s.wide.len(), &s.wide.postponed
	}
	s.cut()
	return s
}

// cut divides the parameters into stretches.
func (s *Stream) cut() {
	var wide span
	if s.stretches = nil; s.wide != nil {
		wide, s.stretches = s.wide.span, s.wide.bands()
	}
	s.cutEvenly(span{0, wide.from}, 1)
	s.cutEvenly(span{wide.to, s.risk.Size()}, 1+wide.from)
}

// cutEvenly adds the stretches of parameters whose sums start at source.
func (s *Stream) cutEvenly(all span, source int) {
	count := max(min(2, all.len()/shortestShared), (all.len()+longestStretch-1)/longestStretch)
	for i := range count {
		from, to := i*all.len()/count, (i+1)*all.len()/count
		s.stretches = append(s.stretches, stretch{span: span{all.from + from, all.from + to}, source: source + from})
	}
}

// Step returns a minibatch's risk at theta, and applies each stretch of its gradient.
//
// A positive rate says that apply only subtracts rate·grad, and that the batches come in order.
// Step may then move a wide layer's weights itself. They are right again once an epoch ends,
// and the risk has their penalty as it was when the epoch began.
func (s *Stream) Step(theta []float64, epoch, batch int, rate float64, apply Apply) (float64, error) {
	if s.wide != nil {
		if l2, alike := s.risk.L2.shared(s.wide.span); alike && rate > 0 {
			return s.plainStep(theta, epoch, batch, rate, l2, apply)
		}
		s.aim(nil)
		s.wide.postponed.Scale = 1
	}
	return s.step(theta, epoch, batch, apply)
}

func (s *Stream) step(theta []float64, epoch, batch int, apply Apply) (float64, error) {
	if err := s.sum(theta, epoch, batch); err != nil {
		return 0, err
	}
	return s.handOver(apply)
}

// sum runs the graph on a batch's rows.
func (s *Stream) sum(theta []float64, epoch, batch int) (err error) {
	s.risk.loss.theta, s.risk.loss.factor = theta, s.batches.Factor()
	s.parts, err = s.batches.Select(epoch, batch).Parts(s.job)
	return cmp.Or(err, s.risk.loss.err())
}

// handOver applies the gradient, and returns the loss and the stretches' penalties.
func (s *Stream) handOver(apply Apply) (risk float64, err error) {
	s.apply, s.tasks = apply, s.sharers()
	s.batches.Matrix().Rows().Pool.Run(s.tasks, s.task)
	for _, part := range s.parts {
		risk += s.batches.Factor() * part[0]
	}
	for i := range s.stretches {
		risk += s.stretches[i].penalty
	}
	for i := range s.workers {
		err = cmp.Or(err, s.workers[i].err)
	}
	return risk, err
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
	w := &s.workers[worker]
	if w.penalty == nil {
		w.penalty, w.err = newPenalty(&s.risk.L2, s.risk.Size())
	}
	for i := task; i < len(s.stretches) && w.err == nil; i += s.tasks {
		w.err = s.finish(w, &s.stretches[i])
	}
}

// finish sums a stretch of the gradient, and applies it.
func (s *Stream) finish(w *streamWorker, at *stretch) (err error) {
	if at.wide && s.wide.into != nil {
		s.wide.postponed.AddTo(at.of(s.wide.into), at.source, s.wide.factor)
		return nil
	}
	w.grad = slices.Grow(w.grad[:0], at.len())[:at.len()]
	grad := w.grad
	if at.wide {
		clear(grad)
		s.wide.postponed.AddTo(grad, at.source, 1)
	} else {
		grad = design.Total(grad, s.parts, at.source)
	}
	if at.penalty, err = w.penalty.on(at.span, s.risk.loss.theta, grad); err == nil {
		s.apply(at.from, grad)
	}
	return err
}
