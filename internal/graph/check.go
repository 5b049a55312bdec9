package graph

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// checkFinite names the first op that spoils the loss or its gradient, and the row if it can.
func (p *program) checkFinite(t *design.Tile, locate func(row int) string) error {
	grad := make([]float64, p.parameters())
	total, err := p.run(t, grad)
	if err != nil {
		return p.explain(err)
	}
	if kernel.AllFinite(total) && kernel.AllFinite(grad) {
		return nil
	}
	for _, n := range p.ancestors(p.user.result) {
		values := floats(p.values[p.place[n]])
		at := slices.IndexFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
		if at < 0 || kernel.AllFinite(total) {
			continue
		}
		where := ""
		if n.Dims() > 0 && n.Shape()[0] == p.tileRows {
			row := at / (len(values) / p.tileRows)
			if row >= t.Rows || t.Weight[row] == 0 {
				row = firstWeighted(t)
			}
			where = " for " + locate(t.First+row)
		}
		return fmt.Errorf("at the starting values, %s gives %v%s; start elsewhere, or write ln(1+exp x) as Softplus and ln Σ exp as the Builder's LogSumExp", describe(n), values[at], where)
	}
	if !kernel.AllFinite(total) {
		return errors.New("at the starting values the loss is not finite; start where the scores are smaller")
	}
	return errors.New("at the starting values the gradient is not finite, as that of Sqrt or Pow is at 0; start elsewhere, or add a small number first")
}

// explain adds what to change to the failure of an op whose shapes Gorgonia let pass.
func (p *program) explain(err error) error {
	for _, n := range p.graph.AllNodes() {
		operands := p.operandsOf(n)
		if place, needed := p.place[n]; needed && p.values[place] == nil && len(operands) == 2 && p.ready(operands) {
			return fmt.Errorf("%w; check that the shapes %v and %v go together", err, operands[0].Shape(), operands[1].Shape())
		}
	}
	return err
}

func (p *program) ready(nodes G.Nodes) bool {
	return !slices.ContainsFunc(nodes, func(n *G.Node) bool { return p.values[p.place[n]] == nil })
}

// checkRows tests that a row's result is the same whichever rows share its tile.
func (p *program) checkRows(t *design.Tile) error {
	defer func() { p.user.only = -1 }()
	result := func(only int) (kernel.Matrix, error) {
		p.user.only = only
		if _, err := p.run(t, nil); err != nil {
			return kernel.Matrix{}, err
		}
		return p.scores(slices.Clone(floats(p.values[p.place[p.user.result]]))), nil
	}
	together, err := result(-1)
	for row := 0; row < t.Rows && err == nil; row += 1 + t.Rows/8 {
		if t.Weight[row] == 0 {
			continue
		}
		var alone kernel.Matrix
		alone, err = result(row)
		for k := range alone.Rows {
			if !(math.Abs(alone.Row(k)[row]-together.Row(k)[row]) <= 1e-9*kernel.MaxAbs(together.Row(k))) {
				return errors.New("a row's result depends on the other rows, but training sees a few at a time; take no Sum, Mean or Max along the first axis")
			}
		}
	}
	return err
}

// checkGradient compares each block's gradient with differences along a random direction. A
// start may lie on a kink or a saddle, so it tries points nearby, and one agreement will do.
func (p *program) checkGradient(t *design.Tile, theta []float64) error {
	const attempts = 4
	start, rng, from := slices.Clone(theta), rand.New(rand.NewPCG(1, 2)), 0
	defer copy(theta, start)
	for _, block := range p.user.blocks {
		var fault error
		for range attempts {
			direction := make([]float64, len(theta))
			for j, v := range start {
				scale := math.Abs(v)
				if scale == 0 {
					scale = 1
				}
				if theta[j] = v + 1e-3*scale*rng.NormFloat64(); j >= from && j < from+len(block.Values) {
					direction[j] = scale * rng.NormFloat64()
				}
			}
			if fault = p.compareSlopes(t, theta, direction); fault == nil {
				break
			}
		}
		if fault != nil {
			return fmt.Errorf("the gradient of %q fails its check: %w; look at any op or loss of your own, and at steps such as Sign or Floor", block.Name, fault)
		}
		from += len(block.Values)
	}
	return nil
}

// compareSlopes tries steps of many sizes, since the parameters' units are unknown. Where the
// loss is not finite there is nothing to compare.
func (p *program) compareSlopes(t *design.Tile, theta, direction []float64) (err error) {
	centre, grad := slices.Clone(theta), make([]float64, len(theta))
	along := func(step float64, grad []float64) float64 {
		copy(theta, centre)
		kernel.Axpy(theta, step, direction)
		total, failure := p.run(t, grad)
		if failure != nil {
			err = failure
			return math.NaN()
		}
		return total[0]
	}
	value := along(0, grad)
	given, nearest := kernel.Dot(grad, direction), math.Inf(1)
	if !kernel.Finite(value) {
		return err
	}
	for step := 1e-4; step > 1e-11; step /= 10 {
		found := (along(step, nil) - along(-step, nil)) / (2 * step)
		miss, noise := math.Abs(found-given), 1e-15*math.Abs(value)/step
		if miss <= 1e-4*math.Abs(given)+min(noise, 1e-7*math.Abs(value)) {
			return nil
		}
		if miss < math.Abs(nearest-given) {
			nearest = found
		}
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("along one direction the graph gives a slope of %.4g, and differences %.4g", given, nearest)
}
