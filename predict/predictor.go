package predict

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
)

// A Predictor answers for one row at a time, as [Model.Predict] does for a table, and
// allocates nothing for it. It is safe for concurrent use. Its model must not be changed.
type Predictor struct {
	model  *Model
	spread *Predictor // of the interval, or nil

	// For rows.
	members          []rowMember
	offset, exposure *terms.Field // nil without one
	computed         func(*terms.Row) (float64, error)
	scratch          sync.Pool

	// For tables.
	bindings []*binding
}

// An Answer is a model's prediction for one row.
type Answer struct {
	// Value is the predicted number, or the position of Label in the model's Classes.
	Value float64
	Label string
	// Probability is that of Label, and PositiveProbability that of the positive one of two classes,
	// whichever is predicted: rank rows by the latter. Each is 0 if the model gives none.
	Probability, PositiveProbability float64
	// Low and High are the ends of the interval, or 0 if the model has no [Interval].
	Low, High float64
	// Unseen counts the text cells that were given their column's average effect.
	Unseen int
}

// rowScratch is the memory that one prediction needs.
type rowScratch struct {
	cells terms.Row
	units [][][]float64 // of each member's layers
	row   Predictions
}

var errOverflow = errors.New("the prediction overflows; the row is far outside the training data")

// Columns returns the names of the columns that the model reads: its features, and
// then its offset and exposure. A LIBSVM model has none.
func (m *Model) Columns() []string {
	var names []string
	for _, c := range m.ReadOptions().Expect {
		names = append(names, c.Name)
	}
	return names
}

// Predictor returns a predictor of rows that have a cell for each of the named columns,
// in that order. The names must include all of [Model.Columns], which are the default;
// cells under other names are passed over.
func (m *Model) Predictor(columns ...string) (*Predictor, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		columns = m.Columns()
	}
	p := m.tablePredictor()
	header := terms.NewHeader(columns, m.Spelling)
	if m.Offset != "" {
		p.offset = header.Field(m.Offset, datasets.Number)
	}
	if m.Exposure != "" {
		p.exposure = header.Field(m.Exposure, datasets.Number)
	}
	p.computed = m.Computed.BindRow(header)
	for _, member := range m.Members() {
		first, err := member.Schema.Scorer(header, member.Layers[0].Weights, len(member.Layers[0].Bias))
		if err != nil {
			return nil, err
		}
		p.members = append(p.members, rowMember{member.Layers, first, feedforward.Activations[string(member.Activation)].Apply})
	}
	var err error
	if p.spread != nil {
		p.spread, err = p.spread.model.Predictor(columns...)
	}
	return p, err
}

// Predict returns the answer for a row. A LIBSVM model's row is a list of [Entry] cells.
func (p *Predictor) Predict(row ...Cell) (Answer, error) { return p.Probabilities(nil, row...) }

// Probabilities is Predict that also fills dst, unless it is nil, with the probability
// of each of the model's Classes.
func (p *Predictor) Probabilities(dst []float64, row ...Cell) (Answer, error) {
	s, ok := p.scratch.Get().(*rowScratch)
	if !ok {
		s = p.model.newRowScratch()
	}
	defer p.scratch.Put(s)
	if dst != nil && (len(dst) != len(s.row.probabilities) || len(dst) == 0) {
		return Answer{}, fmt.Errorf("the model gives %d probabilities, not %d", len(s.row.probabilities), len(dst))
	}
	z, unseen, err := p.scores(s, row)
	if err != nil {
		return Answer{}, err
	}
	p.model.answer(&s.row, 0, family.Scores{Data: z, Rows: len(z), Cols: 1, Stride: 1})
	a := Answer{Value: s.row.Values[0], Unseen: unseen}
	if !kernel.Finite(a.Value) {
		return Answer{}, errOverflow
	}
	if len(s.row.Classes) > 0 {
		a.Label = s.row.Label(0)
	}
	if s.row.probabilities != nil {
		a.Probability, a.PositiveProbability = s.row.probabilities[int(a.Value)], s.row.PositiveProbability(0)
		copy(dst, s.row.probabilities)
	}
	var spread Answer
	if p.spread != nil {
		spread, err = p.spread.Predict(row...)
	}
	if p.model.Interval != nil {
		a.Low, a.High = p.model.Interval.Around(a.Value, spread.Value)
	}
	return a, err
}

func (m *Model) newRowScratch() *rowScratch {
	s := &rowScratch{row: *m.newPredictions(1)}
	for _, member := range m.Members() {
		var units [][]float64
		for _, layer := range member.Layers {
			units = append(units, make([]float64, len(layer.Bias)))
		}
		s.units = append(s.units, units)
	}
	return s
}

// scores takes a row through the members.
func (p *Predictor) scores(s *rowScratch, row []Cell) (z []float64, unseen int, err error) {
	if z, unseen, err = p.members[0].scores(s.units[0], &s.cells, row); err != nil {
		return nil, 0, err
	}
	for i := 1; i < len(p.members); i++ {
		other, _, err := p.members[i].scores(s.units[i], &s.cells, row)
		if err != nil {
			return nil, 0, err
		}
		kernel.AxpyShort(z, 1, other)
	}
	return z, unseen, p.addOffset(z, &s.cells)
}

func (p *Predictor) addOffset(z []float64, row *terms.Row) error {
	offset, err := checkedCell(row, p.offset, p.model.Offset, terms.CheckOffset)
	if err == nil && p.exposure != nil {
		var exposure float64
		exposure, err = checkedCell(row, p.exposure, p.model.Exposure, terms.CheckExposure)
		offset += math.Log(exposure)
	}
	computed, computing := p.computed(row)
	for k := range z {
		z[k] += offset + computed
	}
	return cmp.Or(err, computing)
}

// checkedCell returns a row's number in a field, or 0 if there is no field.
func checkedCell(row *terms.Row, field *terms.Field, column string, check func(float64) error) (float64, error) {
	if field == nil {
		return 0, nil
	}
	value, err := row.Number(field)
	if err == nil && check(value) != nil {
		return 0, fmt.Errorf("column %q: %w", column, check(value))
	}
	return value, err
}
