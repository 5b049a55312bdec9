package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// findRecession looks for a runaway direction that the limits allow, by following proximal
// Newton steps from the null model.
func (o *objective) findRecession() (runaway []int, err error) {
	const iterations = 40
	start, _, err := o.nullModel()
	if err == nil {
		start, err = o.nearest(start)
	}
	if err != nil {
		return nil, err
	}
	search := proximalNewton(o, 1e-6)
	travel := make([]float64, len(start))
	_, _ = search.minimize(start, optimizers.Options{Tol: 1e-6, MaxIter: iterations, Observer: func(r optimizers.Record) error {
		if runaway, err = o.recedes(search.judge.step); runaway == nil && err == nil {
			// Among dependent inputs single steps wander, but their sum does not.
			kernel.Sub(travel, r.X, start)
			runaway, err = o.recedes(travel)
		}
		if runaway != nil || err != nil {
			return optimizers.ErrStop
		}
		return nil
	}})
	return runaway, err
}

// recedes returns the inputs of a step if, less its parts that cannot go on forever, it
// helps some rows and harms none.
func (p *Problem) recedes(step []float64) ([]int, error) {
	const negligible = 1e-9
	step = slices.Clone(step)
	size := p.largest(step)
	for i, d := range step {
		j := i / p.Outputs
		if t := p.term(j, 0); !p.free(j) || !math.IsInf(t.wall(0, d), 0) {
			step[i] = 0
		}
	}
	for _, row := range p.Limits.Rows {
		scale := 0.0
		for j, a := range row.Normal {
			scale += math.Abs(a) * p.Limits.Units[j] * size / p.spread(j)
		}
		rise, ends := p.Limits.level(row, step), term{lower: row.Lower, upper: row.Upper}
		if math.Abs(rise) > negligible*scale && !math.IsInf(ends.wall(0, rise), 0) {
			return nil, nil
		}
	}
	help, harm, err := p.effect(step)
	if err != nil || !(help > 0.1 && harm < negligible) {
		return nil, err
	}
	return p.leading(step), nil
}
