package hessian

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// A preconditioner takes the inputs as independent about their means, but for a dense block of
// those that are cheap to correlate. Levels and word counts are never negative, so without the
// means they would all seem to pull the same way. Each output has means and variances of its
// own, as the rows that curve a class's score lie near that class, and as a rule all share the block's correlations.
type preconditioner struct {
	part
	estimator *Estimator
	// The passes that had been spent on products at the last update, and will have at the block's next.
	measured, blockDue float64

	// These are means over the rows: of each output's curvature, and laid out like the
	// parameters, of that times each input and times its square.
	mass, totals, squares []float64

	block       []int
	correlation []*linalg.Cholesky // for each output
}

// precondition brings the preconditioner up to date for a part, and returns the part's diagonal.
func (e *Estimator) precondition(used part, withBlock bool) ([]float64, error) {
	if used.Size() < e.Size() || len(e.preconditioner.squares) != e.Size() {
		e.preconditioner = preconditioner{estimator: e}
	}
	e.preconditioner.part = used
	return e.preconditioner.update(withBlock)
}

// update measures the curvature again, once that costs little beside the products. It returns
// the Hessian's diagonal.
func (p *preconditioner) update(withBlock bool) (diagonal []float64, err error) {
	const wait = 6 // passes, which is three times what that takes
	if p.mass == nil || p.Smoothed != nil || p.usesScores() && p.estimator.spent-p.measured >= wait {
		p.measured = p.estimator.spent
		err = p.measureMoments()
	}
	if withBlock && err == nil && (p.block == nil || !p.Constant() && p.estimator.spent >= p.blockDue) {
		err = p.measureBlock()
	}
	diagonal = slices.Clone(p.squares)
	for j, ridge := range p.Penalty.Curvature() {
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			diagonal[i] += ridge
		}
	}
	return diagonal, err
}

func (p *preconditioner) measureMoments() error {
	size := p.Size()
	if p.mass == nil {
		all := make([]float64, 2*size+p.Outputs)
		p.totals, p.squares, p.mass = all[:size], all[size:2*size], all[2*size:]
	}
	return p.X.Mean(p.totals[:cap(p.totals)], 2*p.PassCost(), func(t *design.Tile, sums []float64) {
		d := ownWeights(t, p.curvature(t))
		t.AddMulT(sums, d)
		t.AddSquaresByScore(sums[size:], d)
		for k := range d.Rows {
			sums[2*size+k] += kernel.Sum(d.Row(k))
		}
	})
}

// chooseBlock takes the dense inputs and, if rows have few others, the commonest of those.
func (p *preconditioner) chooseBlock() []int {
	const commonest, fewEntries = 400, 24
	order, size := p.Inputs(nil), p.X.DenseInputs()
	if p.Penalty.Blocks != nil && len(order) <= p.X.Squarable(MostFactored/2) {
		return order // as a spline's inputs are all but collinear
	}
	if p.X.Entries-float64(size) <= fewEntries {
		weight := func(j int) float64 { return kernel.Sum(p.squares[j*p.Outputs:][:p.Outputs]) }
		slices.SortStableFunc(order[size:], func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
		size = min(size+commonest, len(order))
	}
	slices.Sort(order[:size])
	return order[:size]
}

// measureBlock factors the block's correlations on a sample, if the products have paid for that.
func (p *preconditioner) measureBlock() error {
	const rowsPerInput, cheap, stepsLeft = 5, 4, 5
	if !p.X.Intercept() || p.Penalty.HasL1() {
		return nil
	}
	subset := p.X.Subset(p.chooseBlock())
	size := len(subset.Inputs)
	subset.Single = size <= p.X.DenseInputs() && p.estimator.Quantises() && p.Loss.Traits().Probabilistic
	every := min(p.estimator.sparsest, max(1, p.X.Count/max(fewestSampledRows, rowsPerInput*size)))
	factors := 1
	if p.Penalty.Blocks != nil { // which outweigh some classes' rows far more than others'
		factors = p.Outputs
	}
	cost := float64(factors) * (p.X.GramCost(subset)*float64(p.X.Count/every) + factorCost(size)) / p.estimator.passOperations()
	if size < 3 || size > p.X.Squarable(MostFactored/2) || cost > max(cheap, p.estimator.spent, stepsLeft*p.estimator.dearest) {
		return nil
	}
	p.blockDue = 2*p.estimator.spent + 4*cost
	rows, err := p.X.Sample(every)
	if err != nil || rows.Count == 0 {
		return err
	}
	p.block, p.correlation = subset.Inputs[1:], nil
	for each := p.Outputs / factors; len(p.correlation) < p.Outputs && err == nil; {
		g, first := kernel.NewMatrix(size, size), len(p.correlation)
		err = rows.MeanGram(g.Data, subset, func(t *design.Tile, _ []float64) []float64 {
			d := ownWeights(t, p.curvature(t))
			for k := 1; k < each; k++ {
				kernel.Axpy(d.Row(first), 1, d.Row(first+k))
			}
			return d.Row(first)
		})
		kernel.Scale(g.Data, 1/float64(each), g.Data)
		p.Penalty.AddHessian(g, subset.Inputs)
		factor := linalg.Factor(p.X.Rows().Pool, p.correlations(g, each > 1), 0)
		p.correlation = append(p.correlation, slices.Repeat([]*linalg.Cholesky{factor}, each)...)
	}
	return err
}

// correlations turns a Gram matrix whose first input is the intercept into those of the others.
func (p *preconditioner) correlations(g kernel.Matrix, shared bool) kernel.Matrix {
	shift := 1e-9
	if p.estimator.Quantises() {
		shift = 1e-5 // as it may be summed in float32
	}
	if shared { // the outputs' own variances tilt the directions in which it is all but singular
		shift = 0.05
	}
	c, means, scales := g.Slice(1, g.Rows, 1, g.Cols), make([]float64, g.Rows-1), make([]float64, g.Rows-1)
	for a := range c.Rows {
		row, total := c.Row(a)[:a+1], g.Row(a + 1)[0]
		means[a] = total / max(g.Data[0], 1e-300)
		kernel.Axpy(row, -total, means)
		if row[a] > 0 {
			scales[a] = 1 / math.Sqrt(row[a])
		}
		kernel.StandardizeBy(row, row, 0, scales[a], scales)
		row[a] = 1 + shift
	}
	return c
}

// diagonalShift evens out the variances of a wide table. Its rows curve F in few directions, each
// by about inputs/rows times a typical square, and uneven steps would stray into the flat ones.
func (p *preconditioner) diagonalShift(free []bool) float64 {
	if p.Spread != nil || free != nil {
		return 0 // no size is typical
	}
	if p.Smoothed != nil { // only the rows at their kinks count, which are those packed
		return 2 * kernel.Sum(p.squares) / float64(min(max(p.X.Count, 1), len(p.squares)))
	}
	const enough = 2000
	logs, count, every := 0.0, 0.0, 1+len(p.squares)/enough
	for i := 0; i < len(p.squares); i += every {
		if p.squares[i] > 0 {
			logs, count = logs+math.Log(p.squares[i]), count+1
		}
	}
	return math.Exp(logs/max(count, 1)) * count * float64(every) / float64(p.Outputs*p.X.Count)
}

// inverse is an estimate's Precondition.
func (p *preconditioner) inverse(diagonal []float64, free []bool) (optimizers.Operator, error) {
	outputs, inputs := p.Outputs, p.X.Inputs()
	means, scales := kernel.NewMatrix(outputs, inputs), kernel.NewMatrix(outputs, inputs)
	block, shift := p.block, p.diagonalShift(free)
	if free != nil {
		block = nil
	}
	rest := block
	for j, ridge := range p.Penalty.Curvature() {
		if len(rest) > 0 && rest[0] == j {
			rest = rest[1:]
		} else {
			ridge += shift
		}
		for k, mass := range p.mass {
			i := j*outputs + k
			mean := p.totals[i] / max(mass, 1e-300)
			variance := max(p.squares[i]-mean*p.totals[i], 1e-3*p.squares[i]) + ridge
			if diagonal != nil {
				variance += diagonal[i]
			}
			if variance > 0 && (free == nil || free[i]) {
				means.Row(k)[j], scales.Row(k)[j] = mean, 1/math.Sqrt(variance)
			}
		}
	}
	solveOutput := func(k int, v []float64) { p.solveOutput(k, v, means.Row(k), scales.Row(k), block) }
	if outputs == 1 {
		return func(dst, v []float64) error { copy(dst, v); solveOutput(0, dst); return nil }, nil
	}
	one := make([]float64, inputs)
	return func(dst, v []float64) error {
		copy(dst, v)
		p.centreOutputs(dst, free)
		for k := range outputs {
			for j := range one {
				one[j] = dst[j*outputs+k]
			}
			solveOutput(k, one)
			for j, x := range one {
				dst[j*outputs+k] = x
			}
		}
		p.centreOutputs(dst, free)
		return nil
	}, nil
}

// centreOutputs keeps each input's parameters at a sum of zero, unless a kink or a bound may
// ask for another. The Hessian is singular that way, so conjugate gradients would drift along it.
func (p *preconditioner) centreOutputs(v []float64, free []bool) {
	for from := 0; from < len(v); from += p.Outputs {
		if free != nil && p.mayShift(from/p.Outputs) {
			continue
		}
		values, mean := v[from:][:p.Outputs], 0.0
		for _, x := range values {
			mean += x / float64(p.Outputs)
		}
		for k := range values {
			values[k] -= mean
		}
	}
}

// solveOutput multiplies one output's v by the inverse. An intercept takes up the means. Without
// one they add a matrix of rank one, which the Sherman-Morrison formula inverts.
func (p *preconditioner) solveOutput(k int, v, means, scales []float64, block []int) {
	slope, mass := v[0], p.mass[k]
	if !p.X.Intercept() {
		var along, square float64
		for j, mean := range means {
			along, square = along+mean*scales[j]*scales[j]*v[j], square+mean*scales[j]*scales[j]*mean
		}
		slope = mass * along / (1 + mass*square)
	}
	kernel.Axpy(v, -slope, means)
	kernel.Mul(v, v, scales)
	if block != nil {
		part := gather(v, block)
		p.correlation[k].Solve(part, part)
		for place, j := range block {
			v[j] = part[place]
		}
	}
	kernel.Mul(v, v, scales)
	if p.X.Intercept() && mass > 0 {
		v[0] = slope/mass - kernel.Dot(v[1:], means[1:])
	}
}

// Preconditioner serves L-BFGS. It takes an estimate at theta, and returns its
// approximate inverse. passes is the number made since the last.
func (e *Estimator) Preconditioner(theta []float64, passes int) (optimizers.Operator, error) {
	e.theta, e.noise, e.last = append(e.theta[:0], theta...), nil, new(optimizers.Hessian)
	e.spent, e.avoidable = e.spent+float64(passes), e.avoidable+float64(passes)
	if _, err := e.precondition(e.allRows(e.at(e.theta)), true); err != nil {
		return nil, err
	}
	return e.preconditioner.inverse(nil, nil)
}
