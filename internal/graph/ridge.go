package graph

import (
	"iter"
	"sort"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/kernel"
)

// A Ridge holds each parameter's λ in the penalty ½·Σ λ·θ², as runs of equal values.
// Parameters past its end have none.
type Ridge struct {
	// Coupled, if not nil, adds S·θ to dst for a further penalty ½·θᵀ·S·θ. That needs all
	// of θ at once, which a [Stream] does not give it.
	Coupled func(dst, theta []float64)

	runs []ridgeRun
}

type ridgeRun struct {
	end      int
	strength float64
}

// Set starts afresh, with a λ for each row of so many parameters.
func (r *Ridge) Set(perRow []float64, width int) {
	r.runs = r.runs[:0]
	for _, strength := range perRow {
		r.Append(width, strength)
	}
}

// Append gives the next count parameters a λ.
func (r *Ridge) Append(count int, strength float64) {
	switch last := len(r.runs) - 1; {
	case last < 0:
		r.runs = append(r.runs, ridgeRun{count, strength})
	case r.runs[last].strength == strength:
		r.runs[last].end += count
	default:
		r.runs = append(r.runs, ridgeRun{r.runs[last].end + count, strength})
	}
}

// Max returns the largest λ.
func (r *Ridge) Max() (largest float64) {
	for _, run := range r.runs {
		largest = max(largest, run.strength)
	}
	return largest
}

// within yields the runs with a penalty among the n parameters from first on, counting from there.
func (r *Ridge) within(first, n int) iter.Seq2[span, float64] {
	return func(yield func(span, float64) bool) {
		i := sort.Search(len(r.runs), func(i int) bool { return r.runs[i].end > first })
		for from := 0; from < n && i < len(r.runs); i++ {
			run, to := r.runs[i], min(r.runs[i].end-first, n)
			if run.strength != 0 && !yield(span{from, to}, run.strength) {
				return
			}
			from = to
		}
	}
}

// shared returns the λ of a span, and whether all its parameters have that one.
func (r *Ridge) shared(s span) (strength float64, ok bool) {
	for run, strength := range r.within(s.from, s.len()) {
		return strength, run == span{0, s.len()}
	}
	return 0, true
}

// A penalty is one worker's graph of a ridge, which it runs on any stretch of the parameters.
type penalty struct {
	*program
	first int // the stretch's place
}

func newPenalty(r *Ridge, size int) (*penalty, error) {
	p := new(penalty)
	var coupled []float64 // S·θ
	forward := func(total []float64, in [][]float64) {
		total[0] = 0
		if r.Coupled != nil {
			coupled = make([]float64, size)
			r.Coupled(coupled, in[0])
			total[0] = kernel.Dot(coupled, in[0]) / 2
		}
		for run, strength := range r.within(p.first, len(in[0])) {
			total[0] += strength / 2 * kernel.Dot(run.of(in[0]), run.of(in[0]))
		}
	}
	backward := func(sum []float64, in [][]float64) {
		if r.Coupled != nil {
			kernel.Axpy(sum, in[1][0], coupled)
		}
		for run, strength := range r.within(p.first, len(in[0])) {
			kernel.Axpy(run.of(sum), in[1][0]*strength, run.of(in[0]))
		}
	}
	b, root, err := newBuilder(0, 0, func(b *Builder) *G.Node {
		theta := b.Parameter(size)
		return b.apply(&op{
			name: "ridge", shape: tensor.ScalarShape(), compute: forward,
			backward: func(_, grad *G.Node) G.Nodes {
				return G.Nodes{b.gradient("∂ridge", theta, backward, theta, grad)}
			},
		}, theta)
	})
	if err != nil {
		return nil, err
	}
	p.program = compile(b, root)
	return p, p.differentiate(p.params)
}

// on returns the penalty of a stretch of theta and, unless grad is nil, adds that stretch's gradient to it.
func (p *penalty) on(s span, theta, grad []float64) (float64, error) {
	p.first = s.from
	p.bind(s.of(theta))
	total, err := p.run(nil, grad)
	if err != nil {
		return 0, err
	}
	return total[0], nil
}
