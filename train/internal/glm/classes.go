package glm

import (
	"fmt"
	"iter"
	"math"

	"github.com/descent/descent/optimizers"
)

// Classes yields the problem of each class against the rest or, unless p is ByClass, p itself.
func (p Problem) Classes() iter.Seq2[Problem, error] {
	return func(yield func(Problem, error) bool) {
		if !p.ByClass() {
			yield(p, nil)
			return
		}
		for class := 0; class < p.Outputs && yield(p.againstRest(class)); class++ {
		}
	}
}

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

// Interleave puts one class's parameters in their places among those of all.
func Interleave(all, one []float64, class int) {
	classes := len(all) / max(1, len(one))
	for j, v := range one {
		all[j*classes+class] = v
	}
}

// solveEachClass fits each class against the rest. F is the sum of their objectives.
func solveEachClass(p Problem, run optimizers.Options) (all Solution, err error) {
	all.X, all.Grad, all.Coefficients = make([]float64, p.Size()), make([]float64, p.Size()), make([]float64, p.Size())
	all.Status = optimizers.Converged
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

// absorb adds one class's solution. The first that did not finish gives the status.
func (all *Solution) absorb(s Solution, class, classes int) {
	Interleave(all.X, s.X, class)
	Interleave(all.Grad, s.Grad, class)
	Interleave(all.Coefficients, s.Coefficients, class)
	all.Algorithm, all.F, all.Gap, all.Residual = s.Algorithm, all.F+s.F, all.Gap+s.Gap, max(all.Residual, s.Residual)
	if all.Separating == nil {
		all.Separating = s.Separating
	}
	all.Dependences = s.Dependences // which are those of the inputs, for any class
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
