package convex

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// The logistic and Poisson losses level off without reaching their lowest value. If some
// direction of unpenalised weights helps some rows and harms none, F therefore has no
// minimum. Newton's steps then settle on that direction, while all else converges.

// mayRunAway reports whether F could lack a minimum.
func (p *Problem) mayRunAway() bool {
	family := p.Loss.Traits().Family
	for j := range p.L2 {
		// The intercept alone can only run away when every count is zero, which callers can see.
		if p.free(j) && (j > 0 || !p.X.Intercept()) {
			return family == "logistic" || family == "poisson"
		}
	}
	return false
}

func (p *Problem) free(j int) bool { return p.L1[j] == 0 && p.L2[j] == 0 && !p.Limits.hasBall() }

// A watch looks for a runaway direction, once at most: when a run has gone on for longer than
// a fit usually does, or else at its end if that leaves any doubt.
type watch struct {
	plan
	// warm is set if the run starts where another ended. That may be so far along such a
	// direction that its slope has underflowed, and the point passes for an optimum.
	warm    bool
	looked  bool
	runaway []int // the direction's inputs
}

// watch stops the run if it proves to be running away.
func (p plan) watch(run *optimizers.Options, warm bool) *watch {
	const patience = 20
	w, observer := &watch{plan: p, warm: warm, looked: !p.mayRunAway()}, run.Observer
	run.Observer = func(r optimizers.Record) error {
		if observer != nil {
			if err := observer(r); err != nil {
				return err
			}
		}
		if r.Iteration < patience {
			return nil
		}
		if err := w.look(); err != nil || w.runaway == nil {
			return err
		}
		return optimizers.ErrStop
	}
	return w
}

func (w *watch) look() (err error) {
	if w.looked {
		return nil
	}
	if w.looked = true; w.Limits != nil {
		w.runaway, err = w.findRecession()
	} else {
		w.runaway, err = w.findRunaway()
	}
	return err
}

// finish looks now, unless the run has proven an optimum. An underflow shows in a factored
// Hessian as a weak or dependent column.
func (w *watch) finish(r *optimizers.Result) error {
	proven := r.Status == optimizers.Converged && !math.IsInf(r.Gap, 0)
	q, smooth := w.judge.guide.(*quadratic)
	trusted := smooth && q.dependent() == 0 && q.weak == nil || w.Limits != nil && !w.warm
	if proven && trusted || r.Status == optimizers.Interrupted {
		return nil
	}
	return w.look()
}

// findRunaway follows Newton's method from zero until it converges or its step is such a direction.
func (o *objective) findRunaway() ([]int, error) {
	const tol, iterations = 1e-6, 80
	p := Problem{X: o.X, Loss: o.Loss, Outputs: o.Outputs, Unit: o.Unit, Spread: o.Spread, L1: make([]float64, len(o.L1)), L2: slices.Clone(o.L2)}
	for j := range p.L2 {
		if !o.free(j) {
			p.L2[j] = 1 // any penalty rules an input out
		}
	}
	start, _, err := p.nullModel()
	if err != nil {
		return nil, err
	}
	q, step, lastHarm := newQuadratic(&p), make([]float64, p.size()), math.Inf(1)
	if q.every = 1; !q.whole() {
		if inputs, err := p.oneSidedInputs(); inputs != nil || err != nil {
			return inputs, err
		}
	}
	errRunaway := errors.New("runaway")
	problem := optimizers.Problem{
		Eval: o.on(p).eval,
		Residual: func(theta, grad []float64, _ float64) (float64, error) {
			if err := q.newtonStep(step, theta, grad); err != nil {
				return 0, err
			}
			help, harm, err := p.effect(step)
			// Beside one far outlier the harm is tiny too, but there it does not fall.
			if err == nil && help > 0.1 && (harm < 1e-13 || harm < 1e-10 && harm < 0.6*lastHarm) {
				return 0, errRunaway
			}
			lastHarm = harm
			return max(p.relative(step, theta), min(help, 1)), err
		},
	}
	newton := searching{&p, func(_, _ []float64) ([]float64, error) { return step, nil }}
	run := optimizers.Options{Method: newton, Tol: tol * math.Sqrt(float64(p.X.Count)), MaxIter: iterations}
	if _, err = optimizers.Minimize(p.X.Rows().Context, problem, start, run); !errors.Is(err, errRunaway) {
		return nil, p.X.Rows().Context.Err()
	}
	return p.leading(step), nil
}

// oneSidedInputs finds the usual runaway of a table with very many levels, where Newton's
// steps are dear: the free inputs that never occur with some class, or with a count above zero.
func (p *Problem) oneSidedInputs() ([]int, error) {
	classes := max(2, p.Outputs)
	seen := kernel.NewMatrix(p.X.Inputs(), classes)
	err := p.X.Sum(seen.Data, p.passCost(), func(t *design.Tile, sums []float64) {
		members := t.ScratchScores(classes)
		clear(members.Data)
		for i, y := range t.Target {
			if t.Weight[i] > 0 {
				members.Row(int(min(math.Ceil(y), float64(classes-1))))[i] = t.Weight[i]
			}
		}
		t.AddSquaresByScore(sums, members)
	})
	if err != nil {
		return nil, err
	}
	step, logistic := make([]float64, p.size()), p.Loss.Traits().Family == "logistic"
	for i := range step {
		j := i / p.Outputs
		switch classes := seen.Row(j); {
		case !p.free(j) || kernel.MaxAbs(classes) == 0:
		case p.Outputs > 1 && classes[i%p.Outputs] == 0, p.Outputs == 1 && classes[1] == 0:
			step[i] = -1
		case p.Outputs == 1 && classes[0] == 0 && logistic:
			step[i] = 1
		}
	}
	if help, harm, err := p.effect(step); err != nil || help == 0 || harm > 0 { // as negative values may
		return nil, err
	}
	return p.leading(step), nil
}

// newtonStep takes the Hessian at theta, and the step that it gives.
func (q *quadratic) newtonStep(step, theta, grad []float64) error {
	if err := q.refresh(theta); err != nil {
		return err
	}
	if q.whole() {
		return q.step(step, theta, grad)
	}
	return q.exactStep(step, theta, grad)
}

// effect returns how much going on forever along step would help the rows, as the root of a
// sum of squared margins, and how much it would harm them, as the root of their mean.
func (p *Problem) effect(step []float64) (help, harm float64, err error) {
	counts := p.Loss.Traits().Family == "poisson"
	var sums [2]float64
	err = p.X.Sum(sums[:], p.passCost(), func(t *design.Tile, sums []float64) {
		note := func(margin float64) {
			sums[0] += max(margin, 0) * margin
			sums[1] += min(margin, 0) * margin
		}
		z := p.product(t, step)
		for i, y := range t.Target {
			switch {
			case t.Weight[i] == 0:
			case z.Rows > 1:
				for k := range z.Rows {
					note(z.Row(int(y))[i] - z.Row(k)[i])
				}
			case y == 0:
				note(-z.Data[i])
			case counts:
				note(-math.Abs(z.Data[i]))
			default:
				note(z.Data[i])
			}
		}
	})
	return math.Sqrt(sums[0]), math.Sqrt(sums[1] / float64(p.X.Count)), err
}

// leading returns the inputs that take part in a direction, the largest part first.
func (p *Problem) leading(direction []float64) []int {
	part := func(j int) float64 { return kernel.MaxAbs(direction[j*p.Outputs:][:p.Outputs]) * p.spread(j) }
	inputs := upTo(p.X.Inputs())
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(part(b), part(a)) })
	largest := part(inputs[0])
	return slices.DeleteFunc(inputs, func(j int) bool { return part(j) < 1e-4*largest })
}
