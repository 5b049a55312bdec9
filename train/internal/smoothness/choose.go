package smoothness

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/train/internal/glm"
)

const (
	mostUpdates = 40
	// Each λ stays within these multiples of the rows' mean curvature, and a prior's ridge above a
	// share of its others, so that the Hessian keeps its digits.
	weakest, strongest, leastRidge = 1e-9, 1e4, 1e-10
	// A pure interaction has its margins held near zero by this multiple.
	onMargins = 10
	// An update changes log λ by at most longestMove, and goes at most fastest times as far as
	// Fellner and Schall's.
	longestMove, fastest = 3.0, 4.0
	// The Hessians are taken anew once the scores' changes have this mean square.
	mostDrift = 0.3
)

// A Tolerance is the log-likelihood that one more update must add to be worth making.
type Tolerance struct{ PerPrior, PerRow float64 }

// The tolerances of a model that will only be built on, of one that is to predict, and of one that is to be read.
var (
	Roughly = Tolerance{1, 0.005}
	Fairly  = Tolerance{0.2, 0.001}
	Closely = Tolerance{0.02, 0}
)

// A Choice is the strengths that were chosen, and what the fit at them is like.
type Choice struct {
	Strengths
	// Theta is near the optimum.
	Theta []float64
	// Freedom has each prior's effective degrees of freedom. Covariance has that of its coefficients
	// for each output, as a Bayesian would have it (Wahba 1983).
	Freedom    map[string]float64
	Covariance map[string][]kernel.Matrix
	// Dispersion is the variance of a row's slope, over its curvature.
	Dispersion float64
	// Inverse multiplies by about the inverse of the objective's Hessian at Theta.
	Inverse func(dst, v []float64) error
}

type search struct {
	glm.Problem
	expansion
	risk   *graph.Risk
	priors []Prior
	ridge  []float64 // which a prior replaces on its own inputs

	rowCurvatures *scratch.Array[float64]
	hessians      []curvature
	takenAt       []float64
	root          kernel.Matrix // room for a factor's inverse

	lambdas [][]float64
	moves   [][]move // the last of each λ
	choice  Choice
}

// A move changes log λ by its speed times the plain update.
type move struct{ plain, speed float64 }

// Choose alternates Newton's steps in the coefficients with the updates of Wood and Fasiolo (2017),
// each of which sets every λ from one factorisation. The problem's loss must be smooth, and of its
// penalty only the ridge counts. It starts from any strengths that are known, and from p.Start.
func Choose(p glm.Problem, priors []Prior, known Strengths, worthwhile Tolerance) (*Choice, error) {
	s := &search{Problem: p, priors: priors, ridge: p.Penalty.L2}
	for _, prior := range priors {
		s.lambdas, s.moves = append(s.lambdas, slices.Clone(known.of(prior, p.X.Weight))), append(s.moves, make([]move, len(prior.Differences)))
	}
	var err error
	if s.risk, err = graph.NewRisk(p.X, model.Linear(p.Outputs, p.Loss)); err != nil {
		return nil, err
	}
	if s.rowCurvatures, err = design.PerRow[float64](p.X.Rows(), p.Outputs); err != nil {
		return nil, err
	}
	s.hessians, s.root = make([]curvature, p.Outputs), kernel.NewMatrix(p.X.Inputs(), p.X.Inputs())
	theta := p.Start
	if theta == nil {
		if theta, _, err = p.NullModel(); err != nil {
			return nil, err
		}
	}
	if err := s.moveTo(theta); err != nil {
		return nil, err
	}
	for _, lambdas := range s.lambdas {
		lambdas[len(lambdas)-1] = onMargins * s.curvature
	}
	// Where a pass over the rows costs more than a factor, several updates share each expansion.
	n := float64(p.X.Inputs())
	perPass := int(min(1+30*float64(p.X.Count)*p.X.Entries*p.X.Entries/(n*n*n), 4))
	if p.Outputs > 1 { // whose every update takes passes anyway
		perPass = 1
	}
	trusted := s.lambdas
	for update := 1; ; update++ {
		if err := p.X.Rows().Context.Err(); err != nil {
			return nil, err
		}
		if s.takenAt == nil || s.drift() > mostDrift {
			if err := s.takeHessians(); err != nil {
				return nil, err
			}
		}
		posteriors, decrease, err := s.assess()
		if err != nil {
			return nil, err
		}
		next, gain := s.update(posteriors)
		settled := gain < worthwhile.PerPrior*float64(len(priors)) || gain < worthwhile.PerRow*p.X.Weight
		near := p.Constant() || decrease*p.X.Weight < s.choice.Dispersion*float64(len(priors))
		if settled && near || update == mostUpdates {
			return new(s.choice), nil // a copy, so that the search's matrices can be freed
		}
		s.lambdas = next
		if p.Constant() || !settled && update%perPass != 0 {
			continue
		}
		whole, err := s.step()
		if err != nil {
			return nil, err
		}
		if !whole { // the quadratic model was wrong, and so were the strengths that it called for
			s.lambdas, s.takenAt = trusted, nil
		}
		trusted = s.lambdas
	}
}

// assess makes the current strengths the choice, with where Newton's step leads under them. It also
// returns how far the objective would fall.
func (s *search) assess() (posteriors []posterior, decrease float64, err error) {
	c := Choice{Strengths{}, make([]float64, s.Size()), map[string]float64{}, map[string][]kernel.Matrix{}, 1, s.inverse()}
	for i, p := range s.priors {
		c.Strengths[p.Name] = s.lambdas[i]
	}
	s.Penalty = penalty.New(len(s.ridge), penalty.Ridge(s.ridge))
	c.AddTo(&s.Penalty, s.priors, s.X.Weight)
	freedom := 0.0
	for output := range s.Outputs {
		post := s.posterior(output)
		posteriors, freedom = append(posteriors, post), freedom+float64(post.rank)
		for i, p := range s.priors {
			held := 0.0
			for k, lambda := range s.lambdas[i] {
				held += lambda * p.trace(k, post.blocks[i])
			}
			c.Covariance[p.Name] = append(c.Covariance[p.Name], post.blocks[i])
			c.Freedom[p.Name], freedom = c.Freedom[p.Name]+max(0, float64(p.Size)-held), freedom-held
		}
	}
	step, decrease, err := s.newtonStep(c.Inverse)
	kernel.Sub(c.Theta, s.theta, step)
	if rows := s.X.Weight; !s.Loss.Traits().Classifies {
		squares := s.squares
		if s.Constant() {
			squares = 2 * (s.loss - kernel.Dot(step, s.grad) + s.hessians[0].along(step)/2)
		}
		// The floor is the rounding in that sum.
		c.Dispersion = cmp.Or(max(squares, 1e-12*s.squares), 1) / cmp.Or(s.curvature, 1) * rows / max(rows-freedom, rows/20)
	}
	s.choice = c
	return posteriors, decrease, err
}

// update returns the next strengths, and about how much the plain update would add to the
// log-likelihood. With S the penalty's Hessian and H the loss's, that multiplies each λ by
//
//	(tr(S⁻¹·DᵀD) − tr((H + S)⁻¹·DᵀD)) / |D·θ|² · dispersion/rows
//
// It crawls towards a limit, so one that keeps its direction gathers speed.
func (s *search) update(posteriors []posterior) (next [][]float64, gain float64) {
	next = make([][]float64, len(s.priors))
	gains, thetas := make([]float64, len(s.priors)), make([][]float64, s.Outputs)
	for output := range thetas {
		thetas[output] = column(s.choice.Theta, output, s.Outputs)
	}
	s.X.Rows().Pool.Run(len(s.priors), func(_, i int) {
		p, lambdas := s.priors[i], s.lambdas[i]
		next[i] = slices.Clone(lambdas)
		for k, prior := range slices.Backward(p.traces(lambdas)) {
			var expected, observed float64
			for output, post := range posteriors {
				expected += prior - p.trace(k, post.blocks[i])
				observed += p.roughness(k, thetas[output]) * s.X.Weight / s.choice.Dispersion
			}
			low := weakest * s.curvature
			if k == 0 {
				low = max(low, leastRidge*slices.Max(next[i]))
			}
			moved := func(by float64) float64 {
				return min(max(lambdas[k]*math.Exp(min(max(by, -longestMove), longestMove)), low), strongest*s.curvature)
			}
			m, plain := &s.moves[i][k], 0.0
			if expected > 0 && s.curvature > 0 {
				plain = math.Log(expected / observed)
			}
			if m.speed = min(1.6*m.speed, fastest); !(plain*m.plain > 0) || math.Abs(plain) < math.Abs(m.plain)/2 {
				m.speed = 1
			}
			if m.plain, next[i][k] = plain, lambdas[k]; plain != 0 {
				next[i][k] = moved(m.speed * plain)
				gains[i] += math.Abs(math.Log(moved(plain)/lambdas[k])*(expected-observed)) * lambdas[k] / 2
			}
		}
	})
	return next, kernel.Sum(gains)
}

// traces returns tr(S⁻¹·D_kᵀ·D_k) for each k, where S is the sum of those matrices times their λ.
func (p Prior) traces(lambdas []float64) []float64 {
	traces := []float64{float64(p.Size) / lambdas[0]}
	if p.diagonal() {
		return traces
	}
	sum := kernel.NewMatrix(p.Size, p.Size)
	p.addTo(sum, lambdas)
	inverse := linalg.Factor(parallel.New(1), sum, 0).Inverse()
	traces = traces[:0]
	for k := range p.Differences {
		traces = append(traces, p.trace(k, inverse))
	}
	return traces
}

// step moves the whole way to the chosen coefficients, or else to the lowest point of those that halve the way.
func (s *search) step() (whole bool, err error) {
	const halvings = 20
	objective := func(e expansion) float64 {
		product := make([]float64, len(e.theta))
		s.Penalty.AddTimes(product, e.theta)
		return e.loss + kernel.Dot(product, e.theta)/2
	}
	from, theta := s.expansion, slices.Clone(s.choice.Theta)
	lowest, best, fell := objective(from)+1e-9*math.Abs(from.loss), from.theta, false
	for halved := range halvings {
		if err := s.moveTo(slices.Clone(theta)); err != nil {
			return false, err
		}
		switch value := objective(s.expansion); {
		case value <= lowest && halved == 0:
			return true, nil
		case value <= lowest:
			lowest, best, fell = value, s.theta, true
		case fell:
			return false, s.moveTo(best)
		}
		kernel.Axpy(theta, 1, from.theta)
		kernel.Scale(theta, 0.5, theta)
	}
	return false, s.moveTo(best)
}
