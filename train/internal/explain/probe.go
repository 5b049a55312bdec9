package explain

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/sample"
	"github.com/descent/descent/train/internal/score"
)

// mostProbed is the most columns that are tried, each of which takes passes over a sample.
const mostProbed = 200

// A probe is a sample of rows whose cells can be changed, to see what a model then predicts.
type probe struct {
	score.Rows
	columns []column
	scores  kernel.Matrix // at the rows' own cells, once they are needed
}

// A column points at a probe's cells of one of the table's columns, or of one LIBSVM index.
type column struct {
	*datasets.Column
	numbers []*float64
	codes   []*int32
}

// cells returns a copy of them, with codes as numbers.
func (c column) cells() []float64 {
	cells := make([]float64, 0, len(c.numbers)+len(c.codes))
	for _, number := range c.numbers {
		cells = append(cells, *number)
	}
	for _, code := range c.codes {
		cells = append(cells, float64(*code))
	}
	return cells
}

func (c column) set(cells []float64) {
	for i, number := range c.numbers {
		*number = cells[i]
	}
	for i, code := range c.codes {
		*code = int32(cells[i])
	}
}

// affordable returns how many rows can be scored for each column within some seconds' work for any model.
func affordable(m *model.Model) int {
	const work, fewest, most = 4e9, 400, 20_000
	columns, cost := max(len(m.Columns()), 1), 0
	if m.Columns() == nil {
		columns = max(m.Schema.Width(), 1)
	}
	for i, layer := range m.Layers {
		if inputs := len(layer.Weights); i > 0 {
			cost += inputs * len(layer.Bias)
		} else { // a row has few of its levels and entries, and each cell must be loaded
			cost += min(inputs, 4*columns, len(m.Schema.DenseInputs())+1000) * (8 + len(layer.Bias))
		}
	}
	if slices.ContainsFunc(m.Schema.Terms, terms.IsWords) {
		cost += 1_000_000 // as each pass cuts the texts up
	}
	return min(max(int(work)/min(columns, mostProbed)/(1+cost*len(m.Members())), fewest), most)
}

// newProbe copies about most of the rows, whose targets must be in the model's terms.
func newProbe(m *model.Model, x *design.Matrix, most int, names []string) (*probe, error) {
	const cells, fewest = 1 << 20, 100
	s, err := sample.Take(x, min(most, max(cells/(1+len(m.Columns())), fewest)), m.Columns(), nil)
	if err != nil {
		return nil, err
	}
	indices := storeZeros(s.Sparse, names)
	rows, err := s.Rows(s.Target)
	if err != nil {
		return nil, err
	}
	if rows, err = m.Computed.AddWith(rows, m.Offset, m.Exposure); err != nil {
		return nil, err
	}
	p, table := &probe{columns: make([]column, len(names))}, terms.TableOf(rows)
	for j, name := range names {
		if s.Sparse != nil {
			p.columns[j], err = entriesOf(table, name, indices[j])
		} else {
			p.columns[j], err = cellsOf(table, name)
		}
		if err != nil {
			return nil, err
		}
	}
	p.Rows, err = score.Bind(m, rows)
	return p, err
}

// storeZeros gives each row an entry for each of the named indices, which it returns.
func storeZeros(rows []datasets.SparseRow, names []string) (indices []int) {
	for _, name := range names {
		index, _ := strconv.Atoi(name) // there are no rows if it is a column's
		indices = append(indices, index)
	}
	for i := range rows {
		for _, index := range indices {
			if at, found := slices.BinarySearch(rows[i].Index, index); !found {
				rows[i].Index, rows[i].Value = slices.Insert(rows[i].Index, at, index), slices.Insert(rows[i].Value, at, 0)
			}
		}
	}
	return indices
}

func cellsOf(table *datasets.Table, name string) (column, error) {
	j, err := table.Find(name)
	if err != nil {
		return column{}, err
	}
	c := column{Column: &table.Columns()[j]}
	return c, eachBlock(table, func(b *storage.Block) {
		for i := range b.Rows {
			if c.Kind == datasets.Text {
				c.codes = append(c.codes, &b.Codes(c.Column)[i])
			} else {
				c.numbers = append(c.numbers, &b.Numbers(c.Column)[i])
			}
		}
	})
}

func entriesOf(table *datasets.Table, name string, index int) (column, error) {
	c := column{Column: &datasets.Column{Name: name, Kind: datasets.Number}}
	position, _ := slices.BinarySearch(table.SparseIndices(), index)
	err := eachBlock(table, func(b *storage.Block) {
		for i, first := range b.Sparse.Start[:b.Rows] {
			at, _ := slices.BinarySearch(b.Sparse.Index[first:b.Sparse.Start[i+1]], int32(position))
			c.numbers = append(c.numbers, &b.Sparse.Value[int(first)+at])
		}
	})
	return c, err
}

func eachBlock(table *datasets.Table, visit func(*storage.Block)) error {
	for i := range storage.Of(table).Blocks() {
		b, err := storage.Of(table).Block(i, nil)
		if err != nil {
			return err
		}
		visit(b)
	}
	return nil
}

// addScores adds factor times so many of the columns of src to those of dst.
func addScores(dst family.Scores, to int, factor float64, src family.Scores, from, count int) {
	for k := range src.Rows {
		kernel.Axpy(dst.Row(k)[to:][:count], factor, src.Row(k)[from:])
	}
}

// A meanOf is [score.Rows.Mean] at a probe's present cells. It is NaN where changed cells leave a
// term without a value, as they may log(a − b).
type meanOf func(size int, add score.Adder) []float64

// changing returns the mean for while only the named column changes. A linear member then computes
// only the terms that read it.
func (p *probe) changing(name string) (meanOf, error) {
	part, whole := termsOf(p.Model, name)
	if whole {
		return func(size int, add score.Adder) []float64 { return orNaN(p.Mean(size, add)) }, nil
	}
	if p.scores.Data == nil {
		p.scores = kernel.NewMatrix(feedforward.Outputs(len(part.Classes)), p.X.Rows().Table.Rows())
		if err := p.Each(func(t *design.Tile, z family.Scores) { addScores(p.scores, t.First, 1, z, 0, t.Rows) }); err != nil {
			return nil, err
		}
	}
	changed, err := score.Bind(part, p.X.Rows())
	if err != nil {
		return nil, err
	}
	rest := p.scores
	rest.Data = slices.Clone(rest.Data)
	err = changed.Each(func(t *design.Tile, z family.Scores) { addScores(rest, t.First, -1, z, 0, t.Rows) })
	return func(size int, add score.Adder) []float64 {
		return orNaN(changed.Mean(size, func(t *design.Tile, z family.Scores, sums []float64) {
			addScores(z, 0, 1, rest, t.First, t.Rows)
			add(t, z, sums)
		}))
	}, err
}

func orNaN(means []float64, err error) []float64 {
	if err != nil {
		return slices.Repeat([]float64{math.NaN()}, len(means))
	}
	return means
}

// termsOf returns a model whose linear members have only the terms that may read a column, and
// whether those are all.
func termsOf(m *model.Model, column string) (_ *model.Model, whole bool) {
	passesOver := func(term terms.Term) bool {
		columns := term.Columns()
		return columns != nil && !slices.ContainsFunc(columns, func(c datasets.Column) bool { return c.Name == column })
	}
	part, members, whole := *m, m.Members(), true
	for i, member := range members {
		if layer := member.Layers[0]; len(member.Layers) == 1 && slices.ContainsFunc(member.Schema.Terms, passesOver) {
			members[i].Schema, layer.Weights = member.Schema.Without(passesOver, layer.Weights)
			members[i].Layers, whole = []model.Layer{layer}, false
		}
	}
	part.SetMembers(members...)
	return &part, whole
}

// candidates returns the columns that a model's terms read, or of very many those whose inputs have the largest weights for their spread.
func candidates(m *model.Model) (names []string) {
	strength := map[string]float64{}
	add := func(name string, more float64) {
		if _, listed := strength[name]; !listed {
			names = append(names, name)
		}
		strength[name] += more
	}
	byTerm := make([]float64, len(m.Schema.Terms))
	for j, input := range m.Schema.Inputs() {
		spread := cmp.Or(input.Deviation, 1) / input.Scale
		pull := spread * spread * kernel.Dot(m.Layers[0].Weights[j], m.Layers[0].Weights[j])
		if _, indexed := m.Schema.Terms[input.Term].(terms.Entries); indexed {
			add(input.Name, pull)
		}
		byTerm[input.Term] += pull
	}
	for j, term := range m.Schema.Terms {
		for _, c := range term.Columns() {
			add(c.Name, byTerm[j])
		}
	}
	if len(names) > mostProbed {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strength[b], strength[a]) })
	}
	return names[:min(len(names), mostProbed)]
}
