package graph

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A Source is a set of weighted rows that can be summed tile by tile, such as a
// [design.Matrix] or a sample of one.
type Source interface {
	Mean(mean []float64, cost float64, add func(t *design.Tile, sums []float64)) error
}

// A Risk is the weighted mean loss of a graph plus a ridge penalty. One goroutine
// at a time may use it; it uses all the matrix's workers itself.
type Risk struct {
	// L2 starts at zero, and may be changed between evaluations.
	L2 Ridge

	loss    *team
	penalty *penalty
	sums    []float64 // the loss, then its gradient

	addLoss, addGradient func(t *design.Tile, sums []float64)
}

// NewRisk returns the risk of a graph that gives a tile's total weighted loss.
func NewRisk(m *design.Matrix, build Build) (*Risk, error) {
	loss, err := newTeam(m, build, nil, true)
	if err != nil {
		return nil, err
	}
	return newRisk(loss)
}

// Twin returns a risk with no penalty that runs r's graphs, and so cannot be used at the same time.
func (r *Risk) Twin() (*Risk, error) { return newRisk(r.loss) }

// Borrow has r and its streams run the graphs of another risk from now on, which must have been built alike.
func (r *Risk) Borrow(other *Risk) { r.loss = other.loss }

func newRisk(loss *team) (r *Risk, err error) {
	r = &Risk{loss: loss}
	r.addLoss = func(t *design.Tile, sums []float64) { r.add(t, &sums[0], nil) }
	r.addGradient = func(t *design.Tile, sums []float64) { r.add(t, &sums[0], sums[1:]) }
	r.penalty, err = newPenalty(&r.L2, loss.size)
	return r, err
}

// Size returns the number of parameters.
func (r *Risk) Size() int { return r.loss.size }

// Cost returns about how many operations a row's loss and gradient take.
func (r *Risk) Cost() float64 { return 3 * r.loss.cost }

// Eval returns the risk over rows at theta and sets grad to its gradient. With a
// nil grad it runs the forward pass alone.
func (r *Risk) Eval(rows Source, grad, theta []float64) (float64, error) {
	loss, err := r.MeanLoss(rows, grad, theta)
	if err != nil {
		return 0, err
	}
	penalty, err := r.Penalty(grad, theta)
	return loss + penalty, err
}

// Penalty returns the penalty at theta and, unless grad is nil, adds its gradient to that.
func (r *Risk) Penalty(grad, theta []float64) (float64, error) {
	return r.penalty.on(span{0, len(theta)}, theta, grad)
}

// Loss returns the mean loss over rows at theta, without the penalty.
func (r *Risk) Loss(rows Source, theta []float64) (float64, error) {
	return r.MeanLoss(rows, nil, theta)
}

// MeanLoss is Eval without the penalty.
func (r *Risk) MeanLoss(rows Source, grad, theta []float64) (float64, error) {
	r.loss.theta, r.loss.factor, r.sums = theta, 1, slices.Grow(r.sums[:0], 1+len(grad))[:1+len(grad)]
	add := r.addGradient
	if grad == nil {
		add = r.addLoss
	}
	err := cmp.Or(rows.Mean(r.sums, r.Cost(), add), r.loss.err())
	copy(grad, r.sums[1:])
	return r.sums[0], err
}

func (r *Risk) add(t *design.Tile, loss *float64, grad []float64) {
	if total := r.loss.run(t, grad); total != nil {
		*loss += total[0]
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
