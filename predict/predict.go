package predict

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
)

// Predictions holds a model's answer for each row of a table.
type Predictions struct {
	// Values holds each row's predicted number, or its class's position in Classes.
	Values  []float64
	Classes []string
	// Low and High hold the ends of each row's interval, if the model has an [Interval].
	Low, High []float64
	// Mismatches counts the text cells that training did not see.
	Mismatches []Mismatch

	probabilities, shifts []float64
}

// A Mismatch counts the cells of a Column that were Respelled, and so taken for the known
// level that they equal up to case or a final period, and those that were Unseen, and so
// given the column's average effect.
type Mismatch = design.Mismatch

// Label returns a row's predicted class.
func (p *Predictions) Label(row int) string { return p.Classes[int(p.Values[row])] }

// Probabilities returns a row's probability of each class, or nil if the model gives none.
func (p *Predictions) Probabilities(row int) []float64 {
	if p.probabilities == nil {
		return nil
	}
	return p.probabilities[row*len(p.Classes):][:len(p.Classes)]
}

// ReadOptions returns the options that read a new file as the training file was read.
func (m *Model) ReadOptions() datasets.Options {
	columns := m.featureColumns()
	for _, offset := range m.offsetColumns() {
		if !slices.ContainsFunc(columns, func(c datasets.Column) bool { return c.Name == offset.Name }) {
			columns = append(columns, offset)
		}
	}
	return datasets.Options{Expect: columns, Spelling: m.Spelling}
}

// offsetColumns lists those that go into what is added to the scores.
func (m *Model) offsetColumns() []datasets.Column {
	return slices.Concat(terms.Expression{Column: m.Offset}.Columns(), terms.Expression{Column: m.Exposure}.Columns(), m.Computed.Of.Columns())
}

// Predict returns the model's answers for a table, whose columns it finds by name.
// Read a file for it with [Model.ReadOptions].
func (m *Model) Predict(ctx context.Context, table *datasets.Table) (*Predictions, error) {
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("the model cannot predict: %w", err)
	}
	return m.tablePredictor().predictRows(design.Rows{Context: ctx, Table: table, Pool: parallel.New(0)})
}

// PredictTable is [Model.Predict] for each of many small tables, such as those of
// [datasets.Scan], and prepares only once what they share. A call uses one core.
func (p *Predictor) PredictTable(ctx context.Context, table *datasets.Table) (*Predictions, error) {
	return p.predictRows(design.Rows{Context: ctx, Table: table, Pool: parallel.New(1)})
}

// tablePredictor returns a predictor that is not yet fit for single rows.
func (m *Model) tablePredictor() *Predictor {
	p := &Predictor{model: m, bindings: m.bindings()}
	if spread := m.SpreadModel(); spread != nil {
		p.spread = spread.tablePredictor()
	}
	return p
}

func (p *Predictor) predictRows(rows design.Rows) (*Predictions, error) {
	answers, err := p.model.predict(rows, p.bindings)
	if err != nil {
		return nil, err
	}
	return answers, p.addIntervals(answers, rows)
}

func (m *Model) predict(rows design.Rows, bindings []*binding) (*Predictions, error) {
	table := rows.Table
	rows, err := m.Computed.AddWith(rows, m.Offset, m.Exposure)
	if err != nil {
		return nil, err
	}
	sum, err := bind(bindings, rows)
	if err != nil {
		return nil, err
	}
	p := m.newPredictions(table.Rows())
	err = sum[0].X.Each(sum.Cost(), func(t *design.Tile) { m.answer(p, t.First, sum.Forward(t)) })
	if err != nil {
		return nil, err
	}
	for row, v := range p.Values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%s: %w", table.Locate(row), errOverflow)
		}
	}
	p.Mismatches, err = sum[0].X.Mismatches()
	return p, err
}

func (m *Model) newPredictions(rows int) *Predictions {
	p := &Predictions{Values: make([]float64, rows), Classes: m.Classes, shifts: m.DecisionShifts()}
	if m.Loss.Traits().Probabilistic {
		p.probabilities = make([]float64, rows*len(m.Classes))
	}
	return p
}

// answer stores the predictions for the rows from first on.
func (m *Model) answer(p *Predictions, first int, z family.Scores) {
	values, classes := p.Values[first:][:z.Cols], len(m.Classes)
	if classes == 0 {
		m.Loss.Predict(z)
		copy(values, z.Row(0))
		m.Transform.Invert(values)
		return
	}
	feedforward.Choose(values, z, classes, p.shifts)
	if p.probabilities == nil {
		return
	}
	out := p.probabilities[first*classes:]
	store := func(class int, probabilities []float64) {
		for i, v := range probabilities {
			out[i*classes+class] = v
		}
	}
	if classes == 2 {
		// σ(−z) keeps the digits that 1 − σ(z) would lose.
		store(1, z.Row(0))
		for i := range values {
			out[2*i] = -out[2*i+1]
		}
		both := out[:2*z.Cols]
		m.Loss.Predict(family.Scores{Data: both, Rows: 1, Cols: len(both), Stride: len(both)})
		return
	}
	m.Loss.Predict(z)
	for class := range classes {
		store(class, z.Row(class))
	}
}
