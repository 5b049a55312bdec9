package datasets

import "github.com/descent/descent/datasets/internal/source"

// progress tells Options.Progress how far a pass is.
type progress struct {
	tell          func(done, total int64)
	before, total int64
}

func newProgress(opts Options, inputs []*source.Input) *progress {
	p := &progress{tell: opts.Progress}
	for _, in := range inputs {
		p.total += in.Size
		if in.Stream != nil {
			p.total = 0
			break
		}
	}
	return p
}

func (p *progress) report(s *source.File, in *source.Input, last bool) {
	done := p.before + s.Done.Load()
	if last {
		done = max(done, p.before+in.Size)
		p.before = done
	}
	if p.tell != nil {
		p.tell(done, p.total)
	}
}
