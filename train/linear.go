package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/hessian"
)

// fitLinear fits a model without hidden layers, whose objective is convex.
func (t *task) fitLinear(r *Result, s *setup, stage string) error {
	switch err := t.solveLinear(r, s, stage); {
	case errors.Is(err, optimizers.ErrInfeasible):
		s.abandon(r, Infeasible, fmt.Sprintf("infeasible: no coefficients meet all of %q; loosen one or leave it out", s.opts.Constraints))
	case errors.Is(err, glm.ErrOverflow):
		return s.explainOverflow()
	case err != nil && s.rows.Context.Err() != nil && stage == "" && r.Model.Layers == nil:
		s.abandon(r, Interrupted, "interrupted while tuning the penalty or seeking a start, so there is no model")
	default:
		return err
	}
	return nil
}

func (s *setup) explainOverflow() error {
	remedy := "loosen them"
	if s.opts.NoIntercept {
		remedy += ", or allow an intercept"
	} else if !s.opts.structured() {
		remedy += ", or use --optimizer auto"
	}
	return fmt.Errorf("%s: the constraints %q make some expected counts too large to compute, as coefficients are in the file's units and on the log of the count; %s",
		s.rows.Table.Name(), s.opts.Constraints, remedy)
}

// abandon ends a fit that has no coefficients to give, with a model of zeros.
func (s *setup) abandon(r *Result, status Status, reason string) {
	r.Status, r.Reason, r.Optimizer, r.abandoned = status, reason, cmp.Or(s.opts.Optimizer, "auto"), true
	s.setCoefficients(r, make([]float64, len(s.inputs())*s.architecture.Outputs))
}

func (t *task) solveLinear(r *Result, s *setup, stage string) error {
	if t.opts.Optimizer == "exact" && (!s.leastSquares() || t.opts.lasso() || t.opts.constrained()) {
		return optionError{errors.New("--optimizer exact is the closed form of least squares and ridge alone; use auto")}
	}
	p, start, err := t.choosePenalty(s, &r.Summary, stage)
	if err != nil {
		return err
	}
	if s.estimatesParameter {
		if start, err = s.estimateParameter(p, start); err != nil {
			return err
		}
	}
	problem, err := s.convexProblem(p)
	if err != nil {
		return err
	}
	problem.Start, problem.Algorithm = start, algorithms[t.opts.Optimizer]
	if s.smooth != nil && start != nil && t.opts.auto() {
		problem.Algorithm = glm.ProximalNewton // which, so near the optimum, needs only a rough Hessian
		if problem.Smooth() {
			problem.Approximate = s.inverse
		}
	}
	name, run := t.opts.run(stage)
	if s.countsNothing() {
		run.MaxIter = cmp.Or(run.MaxIter, 20) // enough to predict next to nothing
	}
	problem.Keeper = t.keeperOf(stage)
	if err := s.planMinibatches(&problem, &run, &r.Summary); err != nil {
		return err
	}
	solution, err := glm.Solve(problem, run)
	if err != nil {
		return err
	}
	r.L1, r.L2, r.Optimizer = p.l1, p.l2, cmp.Or(string(solution.Algorithm), name)
	r.setOutcome(solution.Result)
	s.setCoefficients(r, solution.Coefficients)
	if s.flat(problem) && r.Status == Converged { // what is left of the weights is rounding
		r.Model.Layers = s.layers(slices.Concat(s.prior, make([]float64, s.schema.Width())))
	}
	if stage == "" {
		if r.Smooths, err = s.describeSmooths(problem.X, solution.Coefficients); err != nil && s.rows.Context.Err() == nil {
			return err
		}
	}
	snapToBounds(r.Model.Layers[0].Weights, problem.Constraints)
	if s.interpret(r, &solution); stage != "" {
		return nil
	}
	if r.Levels, err = s.levelTotals(); err != nil {
		r.Levels = LevelTotals{}
		return t.excuse(r, err)
	}
	return t.infer(r, s, solution.Optimum)
}

// flat reports whether the target is a constant, which the intercept alone can fit.
func (s *setup) flat(p glm.Problem) bool {
	_, own := s.loss.(model.Pointwise)
	return !own && s.loss.Traits().InTargetUnits() && s.deviation == 0 && p.X.Intercept() && !s.rows.HasOffset() && p.Constraints == nil
}

// convexProblem states the fit in the coordinates that its optimizer works in.
func (s *setup) convexProblem(p lambdas) (glm.Problem, error) {
	return s.problemIn(s.opts.standardizes(), p)
}

func (s *setup) leastSquares() bool { return s.loss == model.Squared{} }

func (s *setup) problemIn(standardized bool, p lambdas) (problem glm.Problem, err error) {
	s.schema.SetBaselines(!s.opts.NoIntercept, p != lambdas{})
	problem = glm.Problem{Model: hessian.Model{Loss: s.loss, Outputs: s.architecture.Outputs}, Unit: s.unit()}
	if problem.X, err = s.matrix(standardized); err != nil {
		return problem, err
	}
	if problem.Penalty, err = s.strengths(p); err != nil {
		return problem, err
	}
	if problem.Penalty.Groups != nil {
		if err := s.checkGroups(problem.X); err != nil {
			return problem, err
		}
	}
	if !standardized {
		problem.Spread = perInput(s, spreadOf)
	}
	problem.Constraints, err = s.limits()
	return problem, err
}

// layers cuts the optimizer's vector into layers, with a bias of zero if there is no intercept.
func (s *setup) layers(theta []float64) []model.Layer {
	var bias []float64
	if s.opts.NoIntercept {
		bias = make([]float64, s.architecture.Widths()[0])
	}
	return feedforward.Layers[model.Layer](s.architecture, s.schema.Width(), slices.Concat(bias, theta))
}

// setCoefficients completes a linear model, whose inputs are in the file's units.
func (s *setup) setCoefficients(r *Result, coefficients []float64) {
	r.Model.Schema, r.Model.Layers = *s.schema, s.layers(coefficients)
	r.Model.Schema.Centred, r.Model.Schema.Scaled = false, false
}
