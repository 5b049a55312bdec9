package inference

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/train/internal/metrics"
)

// A Covariance is that of a fit's coefficients, in the file's units: factor·left·rightᵀ.
type Covariance struct {
	// Clusters counts those of each column, for clustered errors.
	Clusters []int

	fit         *Fit
	left, right kernel.Matrix
	factor      float64
	freedom     float64 // of the estimate, or +Inf if it is as good as known
}

// setSides takes over the fit's root, and undoes the inputs' centring and scaling. An empty meat is the identity.
func (c *Covariance) setSides(meat kernel.Matrix) {
	f := c.fit
	c.left, c.right = f.Root, f.Root
	for row := range f.Root.Rows {
		place := row % len(f.Inverse.Inputs)
		centre, factor := f.X.Transform(f.Inverse.Inputs[place])
		kernel.Scale(f.Root.Row(row), factor, f.Root.Row(row))
		if centre != 0 {
			kernel.Axpy(f.Root.Row(row-place), -centre, f.Root.Row(row))
		}
	}
	if meat.Data != nil {
		c.left = kernel.NewMatrix(meat.Rows, meat.Rows)
		kernel.SetMul(c.left, f.Root, meat)
	}
}

// parameter returns the position among the model's of the one that a row is for.
func (c *Covariance) parameter(row int) int {
	inputs := c.fit.Inverse.Inputs
	return inputs[row%len(inputs)]*c.fit.Model.Outputs + c.fit.Inverse.Outputs[row/len(inputs)]
}

// determined lists the rows whose estimates the data decide. Of inputs that depend on each other,
// that is none, unless the last was held at zero.
func (c *Covariance) determined(estimates []float64) (rows []int) {
	open := make([]bool, c.left.Rows)
	for _, d := range c.fit.Inverse.Dependences {
		open[d.Redundant] = true
		for _, row := range d.Inputs {
			open[row] = open[row] || estimates[c.parameter(d.Redundant)] != 0
		}
	}
	for row := range open {
		if !open[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

// Table tests each estimate against zero, and gives its interval. It also lists the parameters
// whose variance is not positive: two ways of clustering can make it negative, and one way leaves
// only rounding for a level that lies within a cluster.
func (c *Covariance) Table(estimates []float64) (t Table, negative []int) {
	variances := slices.Repeat([]float64{math.NaN()}, len(estimates))
	for _, row := range c.determined(estimates) {
		j, right := c.parameter(row), c.right.Row(row)
		classical := c.fit.weightScale() * c.fit.Dispersion * kernel.Dot(right, right)
		variances[j] = kernel.Dot(c.left.Row(row), right)
		if variances[j] < 0 || c.Clusters != nil && variances[j] < 1e-12*classical {
			variances[j], negative = math.NaN(), append(negative, j)
		}
	}
	return wald(estimates, variances, c.factor, c.freedom), negative
}

// Tests gives the Wald test of each term that has errors. termOf has each input's.
func (c *Covariance) Tests(estimates []float64, termOf []int) map[int]Test {
	rowsOf := map[int][]int{}
	for _, row := range c.determined(estimates) {
		term := termOf[c.parameter(row)/c.fit.Model.Outputs]
		rowsOf[term] = append(rowsOf[term], row)
	}
	tests := make(map[int]Test, len(rowsOf))
	for term, rows := range rowsOf {
		tests[term] = c.test(estimates, rows)
	}
	return tests
}

// test finds βᵀ·V⁻¹·β among some rows. Least squares reports it as F. Clusters leave V with few
// degrees of freedom, so they take F's p-value whatever the loss.
func (c *Covariance) test(estimates []float64, rows []int) Test {
	const singular = 1e-13
	df := len(rows)
	left, right, v, beta := kernel.NewMatrix(df, c.left.Cols), kernel.NewMatrix(df, c.left.Cols), kernel.NewMatrix(df, df), make([]float64, df)
	for a, row := range rows {
		copy(left.Row(a), c.left.Row(row))
		copy(right.Row(a), c.right.Row(row))
		beta[a] = estimates[c.parameter(row)]
	}
	kernel.AddMulT(v, left, right)
	factor := linalg.Factor(c.fit.X.Rows().Pool, v, singular)
	factor.Forward(beta, beta)
	statistic := kernel.Dot(beta, beta) / c.factor
	if len(factor.Dependent()) > 0 || c.Clusters != nil && float64(df) > c.freedom {
		statistic = math.NaN()
	}

	freedom := c.freedom
	if c.Clusters == nil && !c.fit.Constant() {
		freedom = math.Inf(1)
	}
	p := Tail(statistic, df, freedom)
	if c.fit.Constant() {
		statistic /= float64(df)
	}
	return Test{df, metrics.Number(statistic), metrics.Number(p)}
}
