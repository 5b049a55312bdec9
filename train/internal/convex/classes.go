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
		rows := p.X.Rows()
		targets := rows.ClassTarget
		rows.ClassTarget = make([]float64, len(targets))
		for i, target := range targets {
			if int(target) == class {
				rows.ClassTarget[i] = 1
			}
		}
		x, err := p.X.With(rows)
		if err != nil {
			return Solution{}, err
		}
		one := p
		one.X, one.Outputs = x, 1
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

// absorb adds one class's solution. The first that did not converge gives the status.
func (all *Solution) absorb(s Solution, class, classes int) {
	for j, v := range s.X {
		all.X[j*classes+class] = v
	}
	for j, v := range s.Grad {
		all.Grad[j*classes+class] = v
	}
	all.Method, all.F, all.Gap, all.Residual = s.Method, all.F+s.F, all.Gap+s.Gap, max(all.Residual, s.Residual)
	all.Iterations, all.Evaluations = all.Iterations+s.Iterations, all.Evaluations+s.Evaluations
	if all.Status == optimizers.Converged || s.Status == optimizers.Interrupted {
		all.Status, all.Reason = s.Status, fmt.Sprintf("%s, for class %d of %d", s.Reason, class+1, classes)
	}
}
