package hessian

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// These decide the form of an estimate. Costs count work and never time, so that every run takes
// the same path.
const (
	// MostFactored is the most parameters whose Hessian is held as a matrix, if memory allows.
	MostFactored = 4096
	// A factor is taken at once if it costs no more than so many passes, or so many operations.
	cheapPasses, cheapOperations = 8, 5e8
	// negligibleOperations are not worth keeping an old Hessian for, and are also a pass's overhead.
	negligibleOperations = 2e6
	fewestSampledRows    = 4096
)

// An Estimator is a model's [optimizers.Curvature]. It begins with products wherever a factor
// is dear, and turns to the factor once the products have cost as much.
type Estimator struct {
	*Model
	// MayShift reports whether a kink or a bound bears on an input's parameters.
	MayShift func(input int) bool
	// Whole has a constant Hessian cover all the parameters, as it then serves a whole path.
	Whole bool
	// ForPath says that an estimate will serve many penalties, so that even a cheap one is worth keeping.
	ForPath bool

	caution  float64 // see cautiousAt
	sparsest int     // one block in so many may be sampled
	refined  bool    // nothing may be quantised or left to products for economy
	// These are the passes spent on products: in all, since the last estimate, at most for one, and
	// in all that a factor would have saved.
	spent, recent, dearest, avoidable float64
	recentProducts                    int

	// The last estimate:
	last      *optimizers.Hessian
	theta     []float64
	rows      *design.Matrix // the sample
	every     int
	curvature rowCurvature
	noise     []float64
	wholeGram kernel.Matrix // of the loss, kept if Whole

	rowGram        rowGram
	preconditioner preconditioner
	products       *products // nil until they are needed
}

// NewEstimator returns an estimator for a model, whose penalty may change between estimates.
func NewEstimator(m *Model) *Estimator {
	e := &Estimator{Model: m, MayShift: noShift, sparsest: math.MaxInt}
	const common = 1000 // a sample tells little of an input that fewer rows have
	entries, inputs := m.X.Entries-float64(m.X.DenseInputs()), float64(m.X.Inputs()-m.X.DenseInputs())
	if m.Smoothed != nil || m.Penalty.Groups != nil || float64(m.X.Count)*entries < common*inputs {
		e.sparsest = 1
	}
	return e
}

// Last returns the last estimate, or nil.
func (e *Estimator) Last() *optimizers.Hessian { return e.last }

// Hessian implements [optimizers.Curvature].
func (e *Estimator) Hessian(theta []float64, working []int, step float64) (*optimizers.Hessian, error) {
	e.theta, e.noise = append(e.theta[:0], theta...), nil
	e.adaptCaution(step)
	e.tallyStep()
	h := &optimizers.Hessian{Threads: e.X.Workers(), Noise: e.Noise}
	b := e.blockFor(working)
	every := e.cheapestSample(b)
	matrix := e.matrixCost(b, every)
	structure, cost := e.cheapestStructure(working == nil)
	var err error
	switch { // a structure leaves products to pay for, which are many where curvatures differ hugely
	case e.Whole || e.Penalty.Groups != nil || matrix <= cost+e.dearest && e.affords(matrix):
		err = e.asMatrix(h, b, every)
	case e.affords(cost):
		err = e.asProducts(h, e.wholeBlock(), structure)
	default:
		err = e.asProducts(h, b, nil)
	}
	if e.Constant() && e.every == 1 && (h.Matrix != nil || e.refined) {
		h.Cost = math.Inf(1)
	}
	e.last = h
	return h, err
}

// FactorTooCostly reports whether an estimate of all the parameters would be by products with no factor.
func (e *Estimator) FactorTooCostly() bool {
	b := e.wholeBlock()
	_, cost := e.cheapestStructure(true)
	return !e.affords(min(cost, e.matrixCost(b, e.cheapestSample(b))))
}

// WorthFactoring reports whether a constant Hessian on all the rows costs less than the passes
// that any other estimate would add, or is needed anyway for standard errors.
func (e *Estimator) WorthFactoring() bool {
	const passesSaved = 4
	b := e.wholeBlock()
	whole := e.matrixCost(b, 1)
	if e.WeakestRidge() == 0 {
		return e.Size() <= e.X.Squarable(MostFactored/2)
	}
	return e.affords(whole/2) && whole <= e.matrixCost(b, e.cheapestSample(b))+passesSaved
}

// CheapSize implements [optimizers.Curvature].
func (e *Estimator) CheapSize() int { return min(int(math.Sqrt(e.PassCost())*0.8), e.X.Count) }

// Refine implements [optimizers.Curvature].
func (e *Estimator) Refine() bool {
	switch {
	case e.last == nil:
		return false
	case e.last.Matrix != nil:
		was := min(e.every, e.sparsest)
		e.sparsest = max(1, was/4)
		return was > 1
	case e.refined:
		return false
	}
	e.refined = true
	return true
}

func (e *Estimator) affords(passes float64) bool {
	if e.Penalty.Blocks != nil && e.Outputs == 1 && !math.IsInf(passes, 1) {
		return true // as the preconditioners see only the blocks' diagonals
	}
	budget := max(cheapPasses, cheapOperations/e.passOperations(), e.dearest, e.avoidable/3)
	if e.refined {
		budget = max(budget, 10*e.dearest, e.spent)
	}
	return passes <= budget
}

func (e *Estimator) spend(passes float64) {
	e.spent, e.recent, e.recentProducts = e.spent+passes, e.recent+passes, e.recentProducts+1
}

// tallyStep counts the last estimate's products. A factor can serve many steps, but a smoothed loss
// needs a new one for each, so there it saves nothing unless the products were failing to converge.
func (e *Estimator) tallyStep() {
	const failing = 200
	if e.Smoothed == nil || e.recentProducts >= failing {
		e.avoidable += e.recent
	}
	e.dearest, e.recent, e.recentProducts = max(e.dearest, e.recent), 0, 0
}

func (m *Model) passOperations() float64 {
	return m.PassCost()*float64(m.X.Count) + negligibleOperations
}

// blockFor returns the cheapest block that covers a working set.
func (e *Estimator) blockFor(working []int) block {
	whole := e.blockOf(e.inputsOf(working))
	if working == nil || e.Outputs == 1 || e.Penalty.Blocks != nil {
		return whole
	}
	part := block{whole.Subset, slices.DeleteFunc(slices.Clone(whole.parameters), func(i int) bool {
		_, wanted := slices.BinarySearch(working, i)
		return !wanted && e.MayShift(i/e.Outputs)
	})}
	if e.matrixCost(part, 1) <= e.matrixCost(whole, 1) {
		return part
	}
	return whole
}

// inputsOf returns the inputs that some parameters belong to.
func (e *Estimator) inputsOf(parameters []int) []int {
	if parameters == nil || e.Whole {
		return e.Inputs(nil)
	}
	inputs := make([]int, len(parameters))
	for place, i := range parameters {
		inputs[place] = i / e.Outputs
	}
	return slices.Compact(inputs)
}

// matrixCost returns the passes that a block and its factor take.
func (e *Estimator) matrixCost(b block, every int) float64 {
	size := len(b.parameters)
	if size > e.X.Squarable(MostFactored) {
		return math.Inf(1)
	}
	return (e.gramCost(b)*float64(e.X.Count)/float64(every) + factorCost(size)) / e.passOperations()
}

func factorCost(size int) float64 { return float64(size*size) * (float64(size)/2 + 100) }

// cheapestSample weighs the cost of a Hessian from one block in so many against the passes that
// it saves. Its relative error is also the factor by which a step shrinks the distance to the optimum.
func (e *Estimator) cheapestSample(b block) int {
	const digits, hessians = 14, 2 // ln of the distance's fall, and the estimates, in a typical fit
	best, lowest := 1, math.Inf(1)
	for every := 1; every <= e.sparsest && !e.Whole; every *= 2 {
		relativeError := math.Sqrt(float64(len(b.parameters)*(every-1)) / float64(e.X.Count))
		if every > 1 && (relativeError > 0.3 || e.X.Count/every < fewestSampledRows) {
			break
		}
		if cost := hessians*e.matrixCost(b, every) + digits/-math.Log(max(relativeError, 0.01)); cost < lowest {
			best, lowest = every, cost
		}
	}
	return best
}

// asMatrix takes the Hessian on a sample, which it widens until that is representative.
func (e *Estimator) asMatrix(h *optimizers.Hessian, b block, every int) (err error) {
	var matrix kernel.Matrix
	if e.last != nil {
		matrix.Data = e.last.Matrix
	}
	for e.every = every; ; e.every, e.sparsest = max(1, e.every/4), max(1, e.every/4) {
		if e.curvature = e.at(e.theta); e.every > 1 {
			e.curvature = e.expectedAt(e.theta)
		}
		if e.rows, err = e.X.Sample(e.every); err != nil {
			return err
		}
		if matrix, err = e.lossMatrix(b, matrix.Data); err != nil {
			return err
		}
		if e.every == 1 || e.representative(matrix, b) {
			break
		}
	}
	e.complete(matrix, b, e.MayShift)
	h.Matrix, h.Times = matrix.Data, e.operator(e.rows, e.curvature)
	if cost := e.matrixCost(b, e.every); (e.ForPath || cost*e.passOperations() > 10*negligibleOperations) && e.Smoothed == nil {
		h.Cost = cost
	}
	if len(b.parameters) < e.Size() {
		e.restrict(h, b.parameters, b.parameters, e.Size())
	}
	return nil
}

func (e *Estimator) lossMatrix(b block, memory []float64) (matrix kernel.Matrix, err error) {
	if !e.Whole {
		return e.gram(e.rows, b, e.curvature, memory)
	}
	matrix, err = e.WholeGram()
	matrix.Data = append(memory[:0], matrix.Data...)
	return matrix, err
}

// representative reports whether the sample has seen every input vary. A rare level or a
// heavy tail that it missed would look flat, and be stepped along without restraint.
func (e *Estimator) representative(h kernel.Matrix, b block) bool {
	for place, i := range b.parameters {
		intercept := min(i%e.Outputs, place)
		j, own, first := i/e.Outputs, h.Row(place)[place], h.Row(intercept)[intercept]
		seen := own > 0 || e.Penalty.L2[j]*float64(e.X.Count) > 0.1
		if j < e.X.DenseInputs() && e.Spread == nil {
			seen = own > 0.01*first
		}
		if !seen {
			return false
		}
	}
	return true
}

// restrict makes an estimate's vectors those of some parameters, which are at places in those of its Times.
func (e *Estimator) restrict(h *optimizers.Hessian, parameters, places []int, size int) {
	h.Variables, h.Times = parameters, among(h.Times, places, size)
	h.Noise = func() ([]float64, error) {
		noise, err := e.Noise()
		return gather(noise, parameters), err
	}
}

func (m *Model) parametersOf(inputs []int) []int {
	parameters := make([]int, 0, len(inputs)*m.Outputs)
	for _, j := range inputs {
		for k := range m.Outputs {
			parameters = append(parameters, j*m.Outputs+k)
		}
	}
	return parameters
}

func gather[T float64 | bool](values []T, places []int) []T {
	part := make([]T, len(places))
	for i, place := range places {
		part[i] = values[place]
	}
	return part
}

func scatter[T float64 | bool](part []T, places []int, size int) []T {
	values := make([]T, size)
	for i, place := range places {
		values[place] = part[i]
	}
	return values
}

// Noise returns the rounding in each entry of the gradient, near the last estimate. To save a
// pass, it may be 0 for a parameter outside the working set that an L1 penalty holds at zero.
func (e *Estimator) Noise() ([]float64, error) {
	if e.noise != nil {
		return e.noise, nil
	}
	working := e.inputsOf(e.last.Variables)
	m, inputs := *e.Model, []int(nil)
	m.X, inputs = e.rows.Narrowed(func(j int) bool {
		_, found := slices.BinarySearch(working, j)
		return found || e.Penalty.L1[j] == 0 || kernel.MaxAbs(e.theta[j*e.Outputs:][:e.Outputs]) != 0
	})
	parameters := e.parametersOf(inputs)
	noise, err := m.noise(gather(e.theta, parameters))
	if err == nil {
		e.noise = scatter(noise, parameters, e.Size())
	}
	return e.noise, err
}

// Rows returns the rows that the last estimate was taken on.
func (e *Estimator) Rows() *design.Matrix { return e.rows }

// SlopeChange returns what the last estimate expects a step to add to the slopes of a tile's
// rows. Damping has no part in it.
func (e *Estimator) SlopeChange(t *design.Tile, step []float64) kernel.Matrix {
	change := e.Product(t, step)
	applyCurvature(change, e.undamped(t), t.Scratch())
	if clearWeightless(change, t); e.Smoothed != nil {
		e.Smoothed.Confine(change.Row(0), t)
	}
	return change
}

func (e *Estimator) undamped(t *design.Tile) kernel.Matrix {
	if e.Smoothed == nil {
		return e.curvature(t)
	}
	d := t.ScratchScores(1)
	e.Smoothed.RowCurvature(d.Row(0), t, false)
	return clearWeightless(d, t)
}

// SolveAmong returns the step in some inputs alone that the last estimate expects to cancel
// their entries of a gradient.
func (e *Estimator) SolveAmong(inputs []int, grad []float64) ([]float64, error) {
	b := e.blockOf(inputs)
	h, err := e.gram(e.rows, b, e.undamped, nil)
	e.complete(h, b, noShift)
	step := gather(grad, b.parameters)
	linalg.Factor(e.X.Rows().Pool, h, 1e-13).Solve(step, step)
	kernel.Scale(step, -1, step)
	return scatter(step, b.parameters, e.Size()), err
}
