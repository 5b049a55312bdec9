package datasets

// progress tells Options.Progress how far a pass is.
type progress struct {
	tell          func(done, total int64)
	before, total int64
}

func newProgress(opts Options, inputs []*input) *progress {
	p := &progress{tell: opts.Progress}
	for _, in := range inputs {
		if p.total += in.size; in.stream != nil {
			p.total = 0
			break
		}
	}
	return p
}

func (p *progress) report(s *source, in *input, last bool) {
	done := p.before + s.done.Load()
	if last {
		done = max(done, p.before+in.size)
		p.before = done
	}
	if p.tell != nil {
		p.tell(done, p.total)
	}
}
