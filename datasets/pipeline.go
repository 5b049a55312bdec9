package datasets

import (
	"cmp"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
)

// A pipeline takes the chunks of one file through three steps, on several goroutines.
// Only the middle step sees them one at a time and in order.
type pipeline struct {
	plan *plan
	file *source.File
	// steps returns what a new worker does with each chunk that it has split.
	steps func(w *worker) steps

	mu      sync.Mutex    // guards the file's cutter, and the next four
	tail    chan struct{} // closed when the last chunk taken has had its turn
	ended   bool
	loaded  int64 // bytes of text
	workers []*worker

	wg  sync.WaitGroup
	err atomic.Pointer[error] // the first in the file's order
}

// steps are what is done with a chunk. The first and the last may be nil.
type steps struct{ before, inOrder, after func() error }

// run processes the whole file.
func (p *pipeline) run() error {
	p.tail = make(chan struct{})
	close(p.tail)
	p.work(p.newWorker())
	p.wg.Wait()
	if err := p.err.Load(); err != nil {
		return cmp.Or(p.plan.Ctx.Err(), *err)
	}
	return nil
}

// fail ends the run, unless err is nil. Only the first error counts.
func (p *pipeline) fail(err error) {
	if err != nil {
		p.err.CompareAndSwap(nil, &err)
	}
}

func (p *pipeline) failed() bool { return p.err.Load() != nil }

func (p *pipeline) newWorker() *worker {
	w := &worker{plan: p.plan, file: p.file, tallies: make([]evidence.Tally, len(p.plan.columns))}
	p.workers = append(p.workers, w)
	return w
}

func (p *pipeline) work(w *worker) {
	do := p.steps(w)
	for {
		turn, done, err := p.take(w)
		if turn == nil {
			return
		}
		if err == nil {
			err = p.file.Split(&w.Grid)
		}
		if err == nil && do.before != nil {
			err = do.before()
		}
		<-turn
		if !p.failed() {
			p.fail(p.advance(w, do, err))
		}
		close(done)
		if !p.failed() && do.after != nil {
			if err := do.after(); err != nil {
				p.fail(source.FileError(p.file.Name, err))
			}
		}
	}
}

// take loads the next chunk. Its turn comes when turn is closed, and ends by closing done.
func (p *pipeline) take(w *worker) (turn, done chan struct{}, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || p.failed() {
		return nil, nil, nil
	}
	if err = p.plan.Ctx.Err(); err == nil {
		err = p.file.Next(&w.Grid)
	}
	p.ended = err != nil || w.Last
	p.loaded += int64(len(w.Text))
	if !p.ended && p.wantsAnother(w) { // a small file never starts a goroutine
		another := p.newWorker()
		p.wg.Go(func() { p.work(another) })
	}
	turn, p.tail = p.tail, make(chan struct{})
	return turn, p.tail, err
}

// wantsAnother reports whether to start one more worker like w. Those of a very wide file are large,
// so their number grows only with the table. A columnar file divides each chunk instead.
func (p *pipeline) wantsAnother(w *worker) bool {
	const small, allowance = 2 << 20, 40 << 20
	each := int64(2*cap(w.Text) + len(w.tallies)*int(unsafe.Sizeof(evidence.Tally{}))) // the marks take about as much as the text
	room := min(storage.Spare(p.plan.Memory)/2, allowance+p.loaded/8)
	return len(p.workers) < p.plan.threads && p.file.Columns == nil && (each <= small || int64(len(p.workers)+1)*each <= room)
}

// advance gives a chunk its turn, and moves on the file's line.
func (p *pipeline) advance(w *worker, do steps, err error) error {
	if err != nil {
		return p.file.Locate(err)
	}
	s := p.file
	s.EmptyRows += w.Empty
	s.LeaveOut(w.LeftOut, s.Line)
	err = do.inOrder()
	s.Line += w.Span
	return err
}
