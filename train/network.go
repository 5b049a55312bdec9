package train

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/train/internal/network"
)

// fitNetwork fits a model with hidden layers.
func (t *task) fitNetwork(r *Result, s *setup, stage string) error {
	counts, err := t.holdsCounts(s.rows)
	if err != nil {
		return err
	}
	if s.opts.ensemble() {
		return t.fitEnsemble(r, s, stage, counts)
	}
	n, err := s.newNetwork(&r.Summary)
	if err != nil {
		return err
	}
	o := s.opts
	settings := network.Settings{Settings: o.minibatches(), Stochastic: o.stochastic(), Noisy: o.noisy(), Counts: counts, Keep: t.keeperOf(stage).KeepNetwork}
	if r.Optimizer, settings.Run = o.run(stage); o.auto() {
		r.Optimizer = "adam"
	}
	outcome, err := n.Train(settings)
	if err != nil {
		return err
	}
	r.setOutcome(outcome.Result)
	r.Choices, r.Notes = append(r.Choices, outcome.Choices...), append(r.Notes, outcome.Notes...)
	r.Model.Schema, r.Model.Layers = *s.schema, s.layers(outcome.X)
	return nil
}

// holdsCounts reports whether the rows are cells and their frequencies count observations, so that new ones
// would fall in the same cells. That is so if they are at least a tenth of the rows that their columns' values
// could form. Otherwise frequencies stand for copies of a row, which no split may part.
func (t *task) holdsCounts(rows design.Rows) (bool, error) {
	if rows.Frequency == nil || t.grouping.Group != nil || t.grouping.Time != nil {
		return false, nil
	}
	cells := 1.0
	for _, c := range t.grouping.Columns {
		counts, err := design.CountKeys(rows, design.Key{Columns: []storage.Column{c}})
		var total, squares float64
		for _, n := range counts.Rows {
			total, squares = total+float64(n), squares+float64(n)*float64(n)
		}
		values := math.Ldexp(total*total/squares, counts.Halvings) // in effect, as rare ones count for little
		if cells *= values; err != nil || cells > 10*math.Ldexp(total, counts.Halvings) {
			return false, err
		}
	}
	return true, nil
}

// fitEnsemble fits the default network.
func (t *task) fitEnsemble(r *Result, s *setup, stage string, counts bool) error {
	o, own := s.opts, *s
	target, err := own.networkTarget(&r.Summary)
	if err != nil {
		return err
	}
	_, run := o.run(stage)
	e := network.Ensemble{
		Settings: o.minibatches(), Architecture: s.architecture, Target: target, Intercept: !o.NoIntercept, Members: o.Members, Usual: o.usualMembers,
		Counts: counts, Observer: run.Observer, Keep: t.keeperOf(stage).KeepNetwork,
	}
	outcome, members, err := e.Train(own.rows, s.schema)
	if err != nil {
		return err
	}
	r.setOutcome(outcome.Result)
	r.Choices, r.Notes = append(r.Choices, outcome.Choices...), append(r.Notes, outcome.Notes...)
	r.Optimizer, r.Members = "adamw", len(members)
	r.Model.SetMembers(members...)
	return nil
}

func (s *Summary) explain(format string, values ...any) {
	s.Choices = append(s.Choices, fmt.Sprintf(format, values...))
}

// networkTarget standardises the target in the setup's rows.
func (s *setup) networkTarget(summary *Summary) (network.Target, error) {
	if len(s.opts.Hidden) == 0 {
		summary.explain("The network has hidden layers of %d and %d units; --hidden sets others.", s.architecture.Hidden[0], s.architecture.Hidden[1])
	}
	target := network.Target{Loss: s.loss, Mean: s.prior[0], Prior: s.prior, Deviation: s.deviation, Unit: s.unit()}
	err := target.Standardize(&s.rows)
	if scale := s.rows.TargetScale; scale != 0 {
		summary.explain("The objective sees the target standardised, in units of %.4g; predictions and metrics are in its own.", scale)
	}
	return target, err
}

// newNetwork states a plain network's objective, and records its penalty and its defaults.
func (s setup) newNetwork(summary *Summary) (*network.Network, error) {
	o := s.opts
	target, err := s.networkTarget(summary)
	if err != nil {
		return nil, err
	}
	x, err := s.matrix(o.auto() || !o.NoStandardize)
	if err != nil {
		return nil, err
	}
	n, err := network.New(x, s.architecture, target)
	if err != nil {
		return nil, err
	}

	if summary.L1, summary.L2 = o.L1.value, o.L2.value; !o.L1.given && !o.L2.given {
		summary.L2 = network.DefaultL2(s.weight) * s.information()
		summary.explain("The penalty is l2 = %.2g, which is stronger the fewer the rows; --l2 sets another.", summary.L2)
	}
	strengths, err := s.strengths(lambdas{summary.L1, summary.L2})
	if err != nil {
		return nil, err
	}
	n.Penalise(strengths.L1, strengths.L2, summary.L1, summary.L2)
	return n, nil
}
