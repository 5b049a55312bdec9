package convex

import (
	"slices"

	"github.com/descent/descent/optimizers"
)

// A Solution is an optimizer's result, whose Gap is a proven bound or +Inf.
type Solution struct {
	optimizers.Result
	// Method names the method, if it was chosen here.
	Method string
	Findings
}

// Solve minimises p with run.Method from zero or, if that is nil, in the fastest way
// known. run.Tol is the relative accuracy wanted of the coefficients. An unfinished run
// is no error: the solution's status says how it ended. Limits that contradict each other
// give optimizers.ErrInfeasible.
func Solve(p Problem, run optimizers.Options) (Solution, error) {
	if p.byClass() {
		return solveEachClass(p, run)
	}
	o, err := newObjective(p)
	if err != nil {
		return Solution{}, err
	}
	auto := run.Method == nil
	chosen, fresh, err := o.prepare(&run)
	if err == nil {
		fresh, err = p.startWithin(fresh, auto)
	}
	if err != nil {
		return Solution{}, err
	}
	start := slices.Clone(fresh)
	if err := chosen.keep(&run, start); err != nil {
		return Solution{}, err
	}
	watch := chosen.watch(&run, p.Start != nil || run.Resume != nil || !slices.Equal(start, fresh))
	result, err := chosen.minimize(start, run)
	if result.Status == optimizers.Failed {
		return Solution{}, err
	}
	if auto && result.Status == optimizers.Stalled && chosen.name != "exact" && p.drowned(result.X) {
		return p.finishCentred(result, run)
	}
	if err = watch.finish(&result); watch.runaway == nil {
		chosen.conclude(&result)
	}
	chosen.toResidual(&result)
	s := Solution{Result: result, Method: chosen.name}
	if err == nil {
		s.Findings, err = chosen.diagnose(&result, watch.runaway)
	}
	if p.X.Rows().Context.Err() != nil {
		err = nil // the result stands, and the caller sees the interruption
	}
	return s, err
}

// prepare returns the plan for a run's method, and where it starts.
func (o *objective) prepare(run *optimizers.Options) (_ plan, start []float64, err error) {
	auto, zero := choose(o, run.Tol), make([]float64, o.size())
	switch run.Method.(type) {
	case nil:
		if start = o.Start; start == nil || auto.name == "exact" {
			start, err = auto.start()
		}
		return auto, start, err
	case Exact:
		return exact(o, run.Tol), zero, nil
	case CoordinateDescent:
		return coordinateDescent(o, auto.judge.guide, run.Tol), zero, nil
	}
	named, err := textbook(o, auto.judge.guide, *run)
	if err == nil {
		err = o.confine(&named.problem)
	}
	if err == nil {
		start, err = named.addMinibatches(run)
	}
	return named, start, err
}
