// Package explain says what drives a fitted model: in one row, and in a table. It knows a model
// only through its terms and its graph.
package explain

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
)

const (
	// mostColumns limits those of a LIBSVM model, as each row gets an effect for every one.
	mostColumns = 10_000
	// networkSteps is how often a network's gradient is taken along the path to a row.
	networkSteps = 24
	tileRows     = 128
	manyRows     = 20_000
)

// Effects splits each row's Score into a Base and an effect for each column, which add up to it.
type Effects struct {
	*model.Predictions
	// Score is the prediction before the link, such as the log odds of the positive class. Of three
	// or more classes it is the predicted one's. Base is the score at the mean of the training inputs.
	Score, Base []float64
	// ByColumn[j][row] is the effect of the Explainer's column j.
	ByColumn [][]float64
}

// An Explainer splits predictions into effects. It is safe for concurrent use.
type Explainer struct {
	// Columns names those that get an effect. A LIBSVM model has its indices.
	Columns []string

	model     *model.Model
	predictor *model.Predictor
	members   []*member
}

// A member explains one of the parts whose scores add up to the model's.
type member struct {
	*model.Model
	binder terms.Binder
	theta  []float64

	// An input's owner is its term, or itself if the term reads no column. The first is the intercept.
	means   []float64
	owner   []int32
	sharers [][]int // the columns of each owner
	graphs  sync.Pool
}

// NewExplainer returns the explainer of a model, which must not be changed afterwards.
func NewExplainer(m *model.Model) (e *Explainer, err error) {
	e = &Explainer{model: m}
	if e.predictor, err = m.Predictor(); err != nil {
		return nil, err
	}
	positions := map[string]int{}
	position := func(column string) int {
		if _, found := positions[column]; !found {
			positions[column], e.Columns = len(e.Columns), append(e.Columns, column)
		}
		return positions[column]
	}
	for _, column := range m.Columns() {
		position(column)
	}
	for _, fitted := range m.Members() {
		e.members = append(e.members, newMember(m.Alone(fitted), position))
	}
	if len(e.Columns) > max(mostColumns, len(m.Columns())) {
		return nil, fmt.Errorf("the model has %s indices, and a row is explained by at most %s; train explain ranks them", words.Integer(len(e.Columns)), words.Integer(mostColumns))
	}
	return e, nil
}

func newMember(alone *model.Model, position func(column string) int) *member {
	m := &member{Model: alone, binder: terms.Binder{Schema: &alone.Schema}, theta: alone.Parameters(), means: []float64{1}, owner: []int32{0}}
	m.sharers = make([][]int, 1+len(m.Schema.Terms))
	for j, term := range m.Schema.Terms {
		for _, c := range term.Columns() {
			m.sharers[1+j] = append(m.sharers[1+j], position(c.Name))
		}
	}
	for _, input := range m.Schema.Inputs() {
		owner := 1 + input.Term
		if m.sharers[owner] == nil {
			owner, m.sharers = len(m.sharers), append(m.sharers, []int{position(input.Name)})
		}
		m.means, m.owner = append(m.means, (input.Mean-input.Centre)/input.Scale), append(m.owner, int32(owner))
	}
	return m
}

// Explain predicts a table, and splits each row's score. A small one, as of [datasets.Scan], takes one core.
func (e *Explainer) Explain(ctx context.Context, table *datasets.Table) (_ *Effects, err error) {
	out := &Effects{Score: make([]float64, table.Rows()), Base: make([]float64, table.Rows())}
	if out.Predictions, err = e.predictor.PredictTable(ctx, table); err != nil {
		return nil, err
	}
	if table.Rows() > 0 {
		out.ByColumn = slices.Collect(slices.Chunk(make([]float64, len(e.Columns)*table.Rows()), table.Rows()))
	}
	rows := design.Rows{Context: ctx, Table: table, Pool: parallel.New(1)}
	if table.Rows() > manyRows {
		rows.Pool = parallel.New(0)
	}
	for _, m := range e.members {
		if err := m.add(out, rows); err != nil {
			return nil, err
		}
	}
	return out, e.addOffsets(out, rows)
}

// add adds the member's scores and effects.
func (m *member) add(out *Effects, rows design.Rows) error {
	x, err := m.binder.Matrix(rows, design.Shape{Intercept: true, TileRows: tileRows})
	if err != nil {
		return err
	}
	return x.Each(float64(len(m.theta)), func(t *design.Tile) {
		attribution, err := m.attribution()
		if err == nil {
			defer m.graphs.Put(attribution)
			err = m.split(out, attribution, t)
		}
		if err != nil {
			t.Fail(0, err)
		}
	})
}

// evaluatedBy is a loss with another's values and slopes.
type evaluatedBy struct {
	family.Loss
	other graph.Loss
}

func (l evaluatedBy) Evaluate(value []float64, slope, z family.Scores, y []float64) {
	l.other.Evaluate(value, slope, z, y)
}

func (m *member) attribution() (*graph.Attribution, error) {
	if a, ok := m.graphs.Get().(*graph.Attribution); ok {
		return a, nil
	}
	a := &graph.Attribution{Means: m.means, Owner: m.owner, Owners: len(m.sharers)}
	architecture := feedforward.ArchitectureOf(m.Layers, m.Activation)
	return a, a.Compile(func(loss graph.Loss) graph.Build { return model.Network(architecture, evaluatedBy{m.Loss, loss}) }, tileRows, m.theta)
}

// split shares a term's effect equally among its columns, as Shapley's rule does for a pure interaction.
func (m *member) split(out *Effects, a *graph.Attribution, t *design.Tile) error {
	score, base, output := t.Scratch(), t.Scratch(), t.Scratch()
	if clear(output); len(m.Classes) > 2 {
		copy(output, out.Values[t.First:])
	}
	effects, steps := t.ScratchScores(a.Owners), 1
	if len(m.Layers) > 1 {
		steps = networkSteps
	}
	if err := a.Split(score, base, effects, t, output, steps); err != nil {
		return err
	}
	if steps > 1 {
		complete(effects, score, base)
	}
	kernel.Axpy(out.Score[t.First:][:t.Rows], 1, score)
	kernel.Axpy(out.Base[t.First:][:t.Rows], 1, base)
	for owner, columns := range m.sharers {
		for _, j := range columns {
			kernel.Axpy(out.ByColumn[j][t.First:][:t.Rows], 1/float64(len(columns)), effects.Row(owner))
		}
	}
	return nil
}

// complete spreads what the sampled path missed over the effects, in proportion to their sizes.
func complete(effects kernel.Matrix, score, base []float64) {
	for i := range score {
		missed, size := score[i]-base[i], 0.0
		for owner := 1; owner < effects.Rows; owner++ {
			missed, size = missed-effects.Row(owner)[i], size+math.Abs(effects.Row(owner)[i])
		}
		if size == 0 {
			base[i] += missed
		}
		for owner := 1; owner < effects.Rows && size > 0; owner++ {
			effects.Row(owner)[i] += missed * math.Abs(effects.Row(owner)[i]) / size
		}
	}
}

// addOffsets adds each kind of offset to the scores, and to the effects of its columns.
func (e *Explainer) addOffsets(out *Effects, rows design.Rows) error {
	m := e.model
	for _, part := range []*model.Model{{Offset: m.Offset}, {Exposure: m.Exposure}, {Computed: m.Computed}} {
		names := part.Columns()
		if names == nil && part.Computed.Name == "" {
			continue
		}
		offset, err := part.Computed.AddWith(rows, part.Offset, part.Exposure)
		if err != nil {
			return err
		}
		x, err := design.New(offset, design.Encoding{}, design.Shape{})
		if err != nil {
			return err
		}
		err = x.Each(1, func(t *design.Tile) {
			kernel.Axpy(out.Score[t.First:][:t.Rows], 1, t.Offset)
			if names == nil {
				kernel.Axpy(out.Base[t.First:][:t.Rows], 1, t.Offset)
			}
			for _, name := range names {
				kernel.Axpy(out.ByColumn[slices.Index(e.Columns, name)][t.First:][:t.Rows], 1/float64(len(names)), t.Offset)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
