package convex

import (
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

// solveEachClass fits each class against the rest. F is the sum of their objectives.
func solveEachClass(p Problem, run optimizers.Options) (Solution, error) {
	all := Solution{Result: optimizers.Result{X: make([]float64, p.size()), Grad: make([]float64, p.size()), Status: optimizers.Converged}}
	for class := range p.Outputs {
		one, err := p.againstRest(class)
		if err != nil {
			return Solution{}, err
		}
		s, err := Solve(one, run)
		if err != nil {
			return Solution{}, err
		}
		all.absorb(s, class, p.Outputs)
		if s.Status == optimizers.Interrupted {
			all.F, all.Gap = math.NaN(), math.Inf(1)
			break
		}
	}
	if all.Status == optimizers.Converged {
		all.Reason = convergedReason(&all.Result)
	}
	return all, nil
}

// againstRest returns the problem of telling one class from all the others.
func (p Problem) againstRest(class int) (_ Problem, err error) {
	rows, start := p.X.Rows(), p.Start
	targets := rows.ClassTarget
	rows.ClassTarget, p.Start = make([]float64, len(targets)), nil
	for i, target := range targets {
		if int(target) == class {
			rows.ClassTarget[i] = 1
		}
	}
	for i := class; i < len(start); i += p.Outputs {
		p.Start = append(p.Start, start[i])
	}
	p.Outputs = 1
	p.X, err = p.X.With(rows)
	return p, err
}

// absorb adds one class's solution. The first that did not finish gives the status.
func (all *Solution) absorb(s Solution, class, classes int) {
	for j, v := range s.X {
		all.X[j*classes+class] = v
	}
	for j, v := range s.Grad {
		all.Grad[j*classes+class] = v
	}
	all.Method, all.F, all.Gap, all.Residual = s.Method, all.F+s.F, all.Gap+s.Gap, max(all.Residual, s.Residual)
	all.Iterations, all.Evaluations = all.Iterations+s.Iterations, all.Evaluations+s.Evaluations
	switch finished := all.Status == optimizers.Converged || all.Status == optimizers.Completed; {
	case finished && s.Status == optimizers.Completed:
		all.Status, all.Reason, all.Iterations = s.Status, s.Reason, s.Iterations // each class had the same budget
	case all.Status == optimizers.Completed && s.Status == optimizers.Converged:
		all.Iterations -= s.Iterations
	case finished || s.Status == optimizers.Interrupted:
		all.Status, all.Reason = s.Status, fmt.Sprintf("%s, for class %d of %d", s.Reason, class+1, classes)
	}
}

func walkEachClass(p Problem, penalties []Penalty) (walker, error) {
	walkers, all := make([]walker, p.Outputs), make([]float64, p.size())
	for class := range walkers {
		one, err := p.againstRest(class)
		if err == nil {
			walkers[class], err = newWalker(one, penalties)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(i int) ([]float64, error) {
		for class, next := range walkers {
			theta, err := next(i)
			if err != nil {
				return nil, err
			}
			for j, v := range theta {
				all[j*p.Outputs+class] = v
			}
		}
		return all, nil
	}, nil
}

func (p Problem) largestByClass(measure func(Problem) (float64, error)) (largest float64, err error) {
	for class := range p.Outputs {
		one, err := p.againstRest(class)
		if err != nil {
			return 0, err
		}
		value, err := measure(one)
		if err != nil {
			return 0, err
		}
		largest = max(largest, value)
	}
	return largest, nil
}
