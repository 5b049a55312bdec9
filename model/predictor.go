package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/bycolumn"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/match"
)

// A Predictor answers for one row at a time, as [Model.Predict] does for a table, and
// allocates nothing for it. It is safe for concurrent use. Its model must not be changed.
type Predictor struct {
	model     *Model
	first     bycolumn.Layer
	activate  func(a, z []float64)
	forTables func() (matchers []match.Levels, theta []float64)

	width                int   // cells in a row, before any LIBSVM entries
	numberCell, textCell []int // where each term's cell is
	offsetCell           int
	offsetMarkers        []float64
	scratch              sync.Pool
}

// An Answer is a model's prediction for one row.
type Answer struct {
	// Value is the predicted number, or the position of Label in the model's Classes.
	Value float64
	Label string
	// Probability is that of Label, or 0 if the model gives none.
	Probability float64
	// Unseen counts the text cells that were given their column's average effect.
	Unseen int
}

// rowScratch is the memory that one prediction needs.
type rowScratch struct {
	units [][]float64 // of each layer
	row   Predictions
}

var errOverflow = errors.New("the prediction overflows; the row is far outside the training data")

// Columns returns the names of the columns that the model reads: its features, and
// then its offset. A LIBSVM model has none.
func (m *Model) Columns() []string {
	var names []string
	for _, f := range m.Schema.Features {
		names = append(names, f.Name)
	}
	if m.Offset != "" && !slices.Contains(names, m.Offset) {
		names = append(names, m.Offset)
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
	cell, err := locate(m.Columns(), columns)
	if err != nil {
		return nil, err
	}
	p := &Predictor{
		model: m, activate: graph.Activations[string(m.Activation)].Forward, forTables: sync.OnceValues(m.forTables),
		first: bycolumn.Split(&m.Schema, m.Spelling, m.Layers[0].Weights, len(m.Layers[0].Bias)),
		width: len(columns), offsetCell: cell[m.Offset], offsetMarkers: match.Numbers(m.Spelling.NA),
	}
	for _, n := range p.first.Numbers {
		p.numberCell = append(p.numberCell, cell[n.Name])
	}
	for _, t := range p.first.Texts {
		p.textCell = append(p.textCell, cell[t.Name])
	}
	return p, nil
}

// locate finds each wanted name among the columns, by the rules of a table's header.
func locate(wanted, columns []string) (map[string]int, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	header, err := datasets.FromRows(columns, [][]float64{make([]float64, len(columns))})
	if err != nil {
		return nil, err
	}
	position := make(map[string]int, len(wanted))
	for _, name := range wanted {
		if position[name], err = header.Find(name); err != nil {
			return nil, err
		}
	}
	return position, nil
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
	z, unseen, err := p.scores(s.units, row)
	if err != nil {
		return Answer{}, err
	}
	p.model.answer(&s.row, 0, Scores{Data: z, Rows: len(z), Cols: 1, Stride: 1})
	a := Answer{Value: s.row.Values[0], Unseen: unseen}
	if !kernel.Finite(a.Value) {
		return Answer{}, errOverflow
	}
	if len(s.row.Classes) > 0 {
		a.Label = s.row.Label(0)
	}
	if s.row.probabilities != nil {
		a.Probability = s.row.probabilities[int(a.Value)]
		copy(dst, s.row.probabilities)
	}
	return a, nil
}

func (m *Model) newRowScratch() *rowScratch {
	s := &rowScratch{row: *m.newPredictions(1)}
	for _, layer := range m.Layers {
		s.units = append(s.units, make([]float64, len(layer.Bias)))
	}
	return s
}

// scores takes a row through the layers.
func (p *Predictor) scores(units [][]float64, row []Cell) (z []float64, unseen int, err error) {
	if len(row) < p.width || len(row) > p.width && len(p.first.Indices) == 0 {
		return nil, 0, fmt.Errorf("the row has %d cells, but there are %d columns", len(row), p.width)
	}
	z = units[0]
	copy(z, p.model.Layers[0].Bias)
	if err := p.addNumbers(z, row); err != nil {
		return nil, 0, err
	}
	if unseen, err = p.addTexts(z, row); err != nil {
		return nil, 0, err
	}
	if err := p.addEntries(z, row[p.width:]); err != nil {
		return nil, 0, err
	}
	for i, layer := range p.model.Layers[1:] {
		a := z
		p.activate(a, a)
		z = units[i+1]
		copy(z, layer.Bias)
		for j, weights := range layer.Weights {
			addScaled(z, a[j], weights)
		}
	}
	return z, unseen, p.addOffset(z, row)
}

func (p *Predictor) addNumbers(z []float64, row []Cell) error {
	for j := range p.first.Numbers {
		n := &p.first.Numbers[j]
		x, err := row[p.numberCell[j]].numberIn(n.Name, n.Kind, n.Markers)
		switch {
		case err != nil:
			return err
		case math.IsNaN(x):
			addScaled(z, 1, n.Gap)
		default:
			addScaled(z, x-n.Centre, n.Weights)
		}
	}
	return nil
}

func (p *Predictor) addTexts(z []float64, row []Cell) (unseen int, err error) {
	for j := range p.first.Texts {
		t, cell := &p.first.Texts[j], &row[p.textCell[j]]
		if cell.kind != datasets.Text && cell.kind != "" {
			return 0, cell.misfit(t.Name, datasets.Text)
		}
		level := t.Find(cell.text)
		if level == len(t.Levels) {
			unseen++
		}
		addScaled(z, 1, t.Effects[level])
	}
	return unseen, nil
}

func (p *Predictor) addEntries(z []float64, entries []Cell) error {
	for i := range entries {
		entry := &entries[i]
		if entry.kind != entryKind || !kernel.Finite(entry.number) {
			return errors.New("the model was trained on LIBSVM data, so each cell must be a finite Entry")
		}
		if j, known := slices.BinarySearch(p.first.Indices, entry.index); known {
			addScaled(z, entry.number, p.first.Sparse[j])
		}
	}
	return nil
}

func (p *Predictor) addOffset(z []float64, row []Cell) error {
	if p.model.Offset == "" {
		return nil
	}
	offset, err := row[p.offsetCell].numberIn(p.model.Offset, datasets.Number, p.offsetMarkers)
	if err == nil && math.IsNaN(offset) {
		return fmt.Errorf("column %q: the offset is missing", p.model.Offset)
	}
	for k := range z {
		z[k] += offset
	}
	return err
}

// addScaled adds a·weights to z. For a few units, a loop is quicker than the kernel.
func addScaled(z []float64, a float64, weights []float64) {
	if len(z) >= 16 {
		kernel.Axpy(z, a, weights)
		return
	}
	for k, w := range weights {
		z[k] += a * w
	}
}
