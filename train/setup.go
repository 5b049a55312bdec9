package train

import (
	"cmp"
	"fmt"
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/metrics"
	"github.com/descent/descent/train/internal/score"
)

// A setup is all that one fit learns from its training rows before it optimises.
type setup struct {
	opts *Options
	rows design.Rows // with targets that count among the classes below
	structure
	schema       *terms.Schema
	classes      []string // those that have training rows
	loss         model.Loss
	architecture feedforward.Architecture
	refit        bool // not the task's first fit, so it may lack levels that the options name
	// estimatesParameter says that the loss's is found by maximum likelihood, and unbounded that none was.
	estimatesParameter, unbounded bool

	// prior is the prediction that ignores the features: the target's mean, or each
	// class's share. deviation is that of a numeric target.
	prior     []float64
	deviation float64
	weight    float64 // of all the rows

	// Choosing the smoothness may leave the fit its matrix, and about the inverse of its Hessian.
	bound   *design.Matrix
	inverse func(dst, v []float64) error
}

func (t *task) newSetup(rows design.Rows) (s *setup, err error) {
	s = &setup{opts: &t.opts, rows: rows, structure: t.structure, loss: t.loss, refit: t.refitting}
	bare, err := design.New(rows, design.Encoding{}, design.Shape{})
	if err != nil {
		return nil, err
	}
	if s.weight = bare.Weight; t.data.Classes != nil {
		err = s.learnClasses(bare, t.data.Classes)
	} else {
		err = s.learnTarget(bare, t.data.Target)
	}
	if err != nil {
		return nil, err
	}
	if s.schema, err = t.learnSchema(s.rows); err != nil {
		return nil, err
	}
	s.architecture = t.opts.architecture(s.schema.Width(), feedforward.Outputs(len(s.classes)))
	return s, s.checkSize(bare)
}

func (s *setup) learnTarget(bare *design.Matrix, target *datasets.Column) error {
	spread, err := terms.TargetSpread(bare, target.Name)
	s.prior, s.deviation = []float64{spread.Mean}, spread.Deviation
	return err
}

// learnClasses leaves out the classes that have no training rows.
func (s *setup) learnClasses(bare *design.Matrix, all []string) error {
	shares := make([]float64, len(all))
	err := bare.Mean(shares, 8, func(t *design.Tile, sums []float64) {
		for i, class := range s.rows.Class[t.First:][:t.Rows] {
			sums[class] += t.Weight[i]
		}
	})
	s.rows.ClassTarget = make([]float64, len(all))
	for class, share := range shares {
		if share > 0 {
			s.rows.ClassTarget[class] = float64(len(s.classes))
			s.classes, s.prior = append(s.classes, all[class]), append(s.prior, share)
		}
	}
	if s.opts.Balanced {
		s.rows.ClassWeight = make([]float64, len(all))
		for class, share := range shares {
			if share > 0 {
				s.rows.ClassWeight[class] = 1 / (share * float64(len(s.classes)))
			}
		}
	}
	s.loss = family.ForClasses(s.loss, len(s.classes))
	return err
}

// unit returns the natural size of a score: a linear model's has the target's units.
func (s *setup) unit() float64 {
	if !s.loss.Traits().InTargetUnits() {
		return 1
	}
	return cmp.Or(s.deviation, math.Abs(s.prior[0]), 1)
}

// matrix binds the rows to the schema in the coordinates that the optimizer works in.
func (s *setup) matrix(standardized bool) (*design.Matrix, error) {
	s.schema.Scaled, s.schema.Centred = standardized, standardized && !s.opts.NoIntercept
	if s.bound != nil && standardized {
		return s.bound, nil
	}
	return s.schema.Matrix(s.rows, design.Shape{Intercept: !s.opts.NoIntercept, TileRows: s.architecture.TileRows()})
}

// fitOneClass serves a fold whose training rows are all alike.
func (s *setup) fitOneClass(r *Result, stage string) error {
	if stage == "" {
		return fmt.Errorf("%s: every row with a weight has the class %q, so there is nothing to tell apart", s.rows.Table.Name(), s.classes[0])
	}
	r.Model.Layers, r.Status = []model.Layer{{Bias: []float64{0}}}, Converged
	return nil
}

// fitBaseline finds the best constant score. Without an offset, the classes' shares need none.
func (s *setup) fitBaseline(r *Result) error {
	if s.classes != nil && (len(s.classes) > 2 || !s.rows.HasOffset()) {
		return nil
	}
	rows := s.rows
	rows.ClassWeight = nil // as in the metrics
	bare, err := design.New(rows, design.Encoding{}, design.Shape{})
	if err == nil {
		r.BaselineScore = new(float64)
		*r.BaselineScore, err = score.BestConstant(bare, s.loss, s.prior[len(s.prior)-1], s.unit())
	}
	if rows.Context.Err() != nil {
		r.BaselineScore, err = nil, nil // the fit stands, and its conclusion reports the interruption
	}
	return err
}

func (s *setup) summary() Summary {
	traits := s.loss.Traits()
	summary := Summary{
		Kind: traits.Model, Loss: traits.Name, LossParameter: traits.Parameter,
		Classes: s.classes, Prior: s.prior, Intercept: !s.opts.NoIntercept,
		Objective: unknown, GradientNorm: unknown, GapBound: unknown,
	}
	none := metrics.None()
	summary.Metrics.Train, summary.Metrics.Holdout, summary.Metrics.CV, summary.Metrics.Test = none, none, none, none
	if s.opts.additive() {
		summary.Kind = "additive"
	}
	if s.opts.network() {
		summary.Kind, summary.Hidden, summary.Activation = "mlp", s.architecture.Hidden, model.Activation(s.architecture.Activation)
	}
	return summary
}
