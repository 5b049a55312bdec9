// Package smoothness chooses the strengths of the penalties that terms bring with them, such as a
// spline's, by restricted maximum likelihood. docs/formulas.md explains the whole.
package smoothness

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/terms"
)

// A Prior is a term's, with its First counted among all of a model's inputs.
type Prior struct {
	terms.Prior
	Term int // in the schema
}

// Priors lists those of a schema's terms, for a model whose inputs may begin with an intercept.
func Priors(schema *terms.Schema, intercept bool) (priors []Prior) {
	var firsts []int
	for j, term := range schema.Terms {
		for _, prior := range terms.Priors(term) {
			if firsts == nil {
				firsts = schema.Firsts()
			}
			if prior.First += firsts[j]; intercept {
				prior.First++
			}
			priors = append(priors, Prior{prior, j})
		}
	}
	return priors
}

// Strengths has a λ for each of a prior's Differences and then one for its Margins, under the prior's name.
type Strengths map[string][]float64

// initialRows is the strength of each penalty before it is chosen, as a number of typical rows
// that would say the opposite.
const initialRows = 10

// of returns a prior's strengths, or the initial ones for rows of a total weight.
func (s Strengths) of(p Prior, weight float64) []float64 {
	if chosen := s[p.Name]; chosen != nil {
		return chosen
	}
	return slices.Repeat([]float64{initialRows / weight}, len(p.Differences)+1)
}

// rows returns D_k, where the last is the margins.
func (p Prior) rows(k int) terms.Sparse {
	if k == len(p.Differences) {
		return p.Margins
	}
	return p.Differences[k]
}

// diagonal reports whether the prior is only a ridge.
func (p Prior) diagonal() bool { return len(p.Differences) == 1 && len(p.Margins.Index) == 0 }

// AddTo gives each prior's inputs its penalty, in place of the ridge that they had. The rows have
// the given total weight.
func (s Strengths) AddTo(sum *penalty.Sum, priors []Prior, weight float64) {
	for _, p := range priors {
		lambdas := s.of(p, weight)
		sum.FixRidge(p.First, p.Size, lambdas[0])
		if !p.diagonal() {
			p.block(lambdas).AddTo(sum)
		}
	}
}

// block returns the penalties but the ridge, as the rows √λ_k·D_k.
func (p Prior) block(lambdas []float64) penalty.Block {
	rows := new(terms.Sparse).Emptied()
	for k := 1; k < len(lambdas); k++ {
		d, before := p.rows(k), len(rows.Index)
		for _, end := range d.Start[1:] {
			rows.Start = append(rows.Start, int32(before)+end)
		}
		rows.Index, rows.Value = append(rows.Index, d.Index...), append(rows.Value, d.Value...)
		kernel.Scale(rows.Value[before:], math.Sqrt(lambdas[k]), d.Value)
	}
	return penalty.Block{First: p.First, Size: p.Size, Rows: *rows}
}

// addTo adds Σ λ_k·D_kᵀ·D_k to m.
func (p Prior) addTo(m kernel.Matrix, lambdas []float64) {
	for k := range lambdas {
		p.eachProduct(k, func(i, j int32, product float64) { m.Data[int(i)*m.Stride+int(j)] += lambdas[k] * product })
	}
}

// eachProduct visits the parts that add up to the entries of D_kᵀ·D_k.
func (p Prior) eachProduct(k int, visit func(i, j int32, product float64)) {
	d := p.rows(k)
	for row := range len(d.Start) - 1 {
		for a := d.Start[row]; a < d.Start[row+1]; a++ {
			for b := d.Start[row]; b < d.Start[row+1]; b++ {
				visit(d.Index[a], d.Index[b], d.Value[a]*d.Value[b])
			}
		}
	}
}

// trace returns that of D_kᵀ·D_k times a symmetric matrix.
func (p Prior) trace(k int, m kernel.Matrix) (trace float64) {
	p.eachProduct(k, func(i, j int32, product float64) { trace += product * m.Data[int(i)*m.Stride+int(j)] })
	return trace
}

// roughness returns |D_k·θ|² for the prior's part of all the coefficients θ.
func (p Prior) roughness(k int, theta []float64) float64 {
	d := p.rows(k)
	differences := make([]float64, len(d.Start)-1)
	kernel.AddSparse(differences, d.Start, d.Index, d.Value, theta[p.First:])
	return kernel.Dot(differences, differences)
}
