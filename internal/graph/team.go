package graph

import (
	"cmp"

	"github.com/descent/descent/internal/design"
)

// A team is a copy of one graph for each worker, over one parameter vector.
// Gorgonia's graphs and tensors cannot be shared between goroutines.
type team struct {
	build            Build
	inputs, tileRows int
	withGradient     bool

	theta            []float64 // where the graphs are run
	factor           float64   // as in a Builder
	size, firstUnits int       // of the parameters, and of the first layer
	cost             float64   // operations in one row's forward pass
	single           bool      // as in a Builder
	programs         []*program
	errs             []error
}

func newTeam(m *design.Matrix, build Build, theta []float64, withGradient bool) (*team, error) {
	t := &team{
		build: build, inputs: m.Inputs(), tileRows: m.TileRows(), withGradient: withGradient, theta: theta, factor: 1,
		programs: make([]*program, m.Workers()), errs: make([]error, m.Workers()),
	}
	first, err := t.program(0)
	if err != nil {
		return nil, err
	}
	t.size, t.firstUnits, t.single = first.parameters(), first.firstUnits, first.single
	t.cost = first.cost + 2*m.Entries*float64(max(2, first.firstUnits))
	return t, nil
}

// program builds a worker's copy when it is first needed; small tables never need a second.
func (t *team) program(worker int) (*program, error) {
	if p := t.programs[worker]; p != nil {
		return p, nil
	}
	b, root, err := newBuilder(t.inputs, t.tileRows, t.build)
	if err != nil {
		return nil, err
	}
	p := compile(b, root)
	if t.withGradient {
		if err := p.differentiate(p.params); err != nil {
			return nil, err
		}
	}
	t.programs[worker] = p
	return p, nil
}

// run runs the tile's worker's copy. After a failure it returns nil, and err says why.
func (t *team) run(tile *design.Tile, grad []float64) (result []float64) {
	p, err := t.program(tile.Worker)
	if err == nil {
		p.bind(t.theta)
		p.factor = t.factor
		result, err = p.run(tile, grad)
	}
	if err != nil {
		t.errs[tile.Worker] = err
	}
	return result
}

func (t *team) err() error { return cmp.Or(t.errs...) }
