package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/model"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/glm"
)

// settleLoss checks the loss, and gives it any parameter that it lacks.
func (s *setup) settleLoss() (choices []string, err error) {
	if err := s.checkOwnLoss(); err != nil {
		return nil, err
	}
	if err := s.startParameter(); err != nil {
		return nil, err
	}
	return s.chooseDelta()
}

// checkOwnLoss refuses a loss of the user's own whose slopes are wrong, or whose kink auto cannot handle.
func (s *setup) checkOwnLoss() error {
	if own, ok := s.loss.(family.Pointwise); ok {
		if err := own.CheckSlopes(s.prior[0], s.unit(), !s.opts.network()); err != nil {
			return optionError{err}
		}
	}
	if _, known := family.PiecewiseOf(s.loss); !known && s.loss.Traits().Kinked && s.opts.auto() && !s.opts.network() {
		return optionError{errors.New("auto has no method for a kinked loss of your own; use the optimizer subgradient, sgd, adam or adagrad")}
	}
	return nil
}

// leavesParameter reports whether a loss's parameter is to be found by maximum likelihood.
func leavesParameter(loss family.Loss) bool {
	p := family.Describe(loss).Parameter
	return p != nil && p.Score != nil && loss.Traits().Parameter == 0
}

// startParameter gives such a loss a value. Tuning and networks hold it fixed, so theirs is that of
// a linear model with the default ridge.
func (s *setup) startParameter() (err error) {
	if s.estimatesParameter = leavesParameter(s.loss); !s.estimatesParameter {
		return nil
	}
	if s.loss, err = family.Describe(s.loss).Parameter.New(1); err != nil || !s.opts.network() && !s.opts.L1.tuned && !s.opts.L2.tuned {
		return err
	}
	_, err = s.estimateParameter(lambdas{l2: s.defaultRidge() / s.weight}, nil)
	if s.rows.Context.Err() != nil {
		return nil // the fit that follows reports the interruption
	}
	return err
}

// estimateParameter alternates between the best coefficients and the likeliest parameter, as R's
// glm.nb does. The two hardly affect each other, so a few rounds settle both. It returns the
// last coefficients, as a start for the fit itself.
func (s *setup) estimateParameter(p lambdas, start []float64) ([]float64, error) {
	const rounds, settled = 30, 1e-5
	problem, err := s.convexProblem(p)
	if err != nil {
		return nil, err
	}
	parameter := family.Describe(s.loss).Parameter
	for range rounds {
		problem.Loss, problem.Start = s.loss, start
		solution, err := glm.Solve(problem, optimizers.Options{Tol: settled})
		if err != nil || solution.Status != optimizers.Converged {
			return nil, err // the fit itself says what is wrong
		}
		start = solution.X
		last := s.loss.Traits().Parameter
		value, bounded := family.Likeliest(last, func(value float64) float64 {
			mean, fault := meanScore(&problem, start, parameter, value)
			err = cmp.Or(err, fault)
			return mean
		})
		if err == nil {
			s.loss, err = parameter.New(value)
		}
		if s.unbounded = !bounded; err != nil || math.Abs(value/last-1) < settled {
			return start, err
		}
	}
	return start, nil
}

func meanScore(p *glm.Problem, theta []float64, parameter *family.Parameter, value float64) (float64, error) {
	var mean [1]float64
	err := p.X.Mean(mean[:], p.PassCost()+400, func(t *design.Tile, sums []float64) {
		means := p.Scores(t, theta)
		p.Loss.Predict(means)
		for i, weight := range t.Weight {
			if weight > 0 {
				sums[0] += weight * parameter.Score(value, t.Target[i], means.Data[i])
			}
		}
	})
	return mean[0], err
}

// explainParameter records the estimate.
func (s *setup) explainParameter(r *Result) {
	parameter, value := family.Describe(s.loss).Parameter, s.loss.Traits().Parameter
	r.Model.Loss, r.LossParameter, r.ParameterEstimated = s.loss, value, true
	if s.unbounded {
		r.Notes = append(r.Notes, fmt.Sprintf("No %s is likeliest, and it is left at %g, as %s.", parameter.Flag, value, parameter.Unbounded))
		return
	}
	r.Choices = append(r.Choices, fmt.Sprintf("The likeliest %[1]s for a linear model is %.4[2]g; --%[1]s sets another.", parameter.Flag, value))
}

// huberWidth is the delta, in deviations, that keeps 95% of least squares' efficiency on
// normal noise.
const huberWidth = 1.345

// chooseDelta gives a Huber loss without a delta one that suits the training rows.
func (s *setup) chooseDelta() (choices []string, err error) {
	if s.loss != (model.Huber{}) {
		return nil, nil
	}
	schema := *s.schema
	schema.Scaled, schema.Centred = true, true
	x, err := schema.Matrix(s.rows, design.Shape{Intercept: true})
	if err != nil {
		return nil, err
	}
	scale, linear, err := glm.RobustScale(x, s.unit())
	if s.rows.Context.Err() != nil {
		scale, err = s.unit(), nil // the fit that follows reports the interruption
	}
	about := "the target about its median"
	if linear {
		about = "the residuals of a linear median regression"
	}
	s.loss = model.Huber{Delta: huberWidth * scale}
	return []string{fmt.Sprintf("Huber's delta is %.4g, which is %g times a robust deviation of %s; --delta sets it.", huberWidth*scale, huberWidth, about)}, err
}
