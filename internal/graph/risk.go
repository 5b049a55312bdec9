package graph

import (
	"cmp"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A Source is a set of weighted rows that can be summed tile by tile, such as a
// [design.Matrix] or a sample of one.
type Source interface {
	Mean(mean []float64, cost float64, add func(t *design.Tile, sums []float64)) error
}

// cachedParameters is about how many fit in a core's cache beside a tile.
const cachedParameters = 1 << 15

// A Risk is the weighted mean loss of a graph plus a ridge penalty. One goroutine
// at a time may use it; it uses all the matrix's workers itself.
type Risk struct {
	// L2 holds each parameter's λ in the penalty ½·Σ λ·θ². It starts at zero, and may
	// be changed in place between evaluations.
	L2 []float64

	loss    *team
	penalty *program
	sums    []float64 // the loss, then its gradient
	addTile func(*design.Tile, []float64)
}

// NewRisk returns the risk of a graph that gives a tile's total weighted loss.
func NewRisk(m *design.Matrix, build Build) (*Risk, error) {
	loss, err := newTeam(m, build, nil, true)
	if err != nil {
		return nil, err
	}
	size := len(loss.theta)
	r := &Risk{L2: make([]float64, size), loss: loss, sums: make([]float64, 1+size)}
	r.addTile = r.add

	b, root, err := newBuilder(0, 0, func(b *Builder) *G.Node { return b.ridge(r.L2, b.parameter(size)) })
	if err != nil {
		return nil, err
	}
	r.penalty = compile(b, root, loss.theta)
	return r, r.penalty.differentiate()
}

// Size returns the number of parameters.
func (r *Risk) Size() int { return len(r.L2) }

// Cost returns about how many operations a row's loss and gradient take.
func (r *Risk) Cost() float64 { return 3 * r.loss.cost }

// Eval returns the risk over rows at theta and sets grad to its gradient. With a
// nil grad it runs the forward pass alone.
func (r *Risk) Eval(rows Source, grad, theta []float64) (float64, error) {
	sums := r.sums
	if grad == nil {
		sums = sums[:1]
	}
	if err := r.mean(sums, rows, theta); err != nil {
		return 0, err
	}
	copy(grad, sums[1:])
	penalty, err := r.penalty.run(nil, grad)
	if err != nil {
		return 0, err
	}
	return sums[0] + penalty[0], nil
}

// Loss returns the mean loss over rows at theta, without the penalty.
func (r *Risk) Loss(rows Source, theta []float64) (float64, error) {
	err := r.mean(r.sums[:1], rows, theta)
	return r.sums[0], err
}

func (r *Risk) mean(sums []float64, rows Source, theta []float64) error {
	copy(r.loss.theta, theta)
	return cmp.Or(rows.Mean(sums, r.Cost(), r.addTile), r.loss.err())
}

func (r *Risk) add(t *design.Tile, sums []float64) {
	var grad []float64
	if len(sums) > 1 {
		grad = sums[1:]
	}
	if t.First < 0 && len(r.loss.theta) <= cachedParameters {
		// A minibatch finds its parameters in the cache of the core that updated them, and
		// the products' strided reads would fetch them one line at a time.
		kernel.Prefetch(r.loss.theta)
	}
	if total := r.loss.run(t, grad); total != nil {
		sums[0] += total[0]
	}
}

// Scores sums over a matrix like [design.Matrix.Mean], handing add the scores that
// a graph gives each tile at theta. add may overwrite them.
func Scores(m *design.Matrix, build Build, theta, mean []float64, add func(t *design.Tile, z kernel.Matrix, sums []float64)) error {
	team, err := newTeam(m, build, theta, false)
	if err != nil {
		return err
	}
	err = m.Mean(mean, team.cost+lossCost, func(t *design.Tile, sums []float64) {
		if z := team.run(t, nil); z != nil {
			add(t, team.programs[t.Worker].scores(z), sums)
		}
	})
	return cmp.Or(err, team.err())
}
