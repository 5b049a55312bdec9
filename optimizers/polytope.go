package optimizers

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
)

// Polytope is the [Set] A·x ≤ B, AEq·x = BEq. Rows may repeat or depend on one
// another. A projection costs about (rows + active rows)·n per active row.
type Polytope struct {
	A   [][]float64
	B   []float64
	AEq [][]float64
	BEq []float64
}

// Project implements [Set].
func (p Polytope) Project(x []float64) error { return p.proxL1(x, L1{}) }

// ProjectWithMultipliers is Project, and also returns the λ ≥ 0 and ν for which
// the move is −(Aᵀλ + AEqᵀν). λ is zero on every row that holds with room to spare.
func (p Polytope) ProjectWithMultipliers(x []float64) (lambda, nu []float64, err error) {
	rows, err := p.solve(x, L1{})
	if err != nil {
		return nil, nil, err
	}
	all := make([]float64, len(rows))
	for i, r := range rows {
		all[i] = r.multiplier / r.length
	}
	return all[:len(p.A):len(p.A)], all[len(p.A):], nil
}

func (p Polytope) proxL1(x []float64, penalty L1) error {
	before := norm2(x)
	if _, err := p.solve(x, penalty); err != nil || before <= 1e3*norm2(x) {
		return err
	}
	_, err := p.solve(x, L1{}) // removes the rounding of a long move
	return err
}

// solve replaces x by the proximal point. The term λ|xᵢ| is the row xᵢ = 0 with
// its multiplier held to [−λ, λ].
func (p Polytope) solve(x []float64, penalty L1) ([]row, error) {
	rows, err := appendRows(nil, "A", p.A, p.B, len(x), 0)
	if err != nil {
		return nil, err
	}
	if rows, err = appendRows(rows, "AEq", p.AEq, p.BEq, len(x), math.Inf(-1)); err != nil {
		return nil, err
	}
	for i, v := range x {
		if lambda := penalty.Lambda * weightAt(penalty.Weights, i); lambda > 0 {
			normal := make([]float64, len(x))
			normal[i] = 1
			rows = append(rows, row{normal: normal, length: 1, low: -lambda, high: lambda, multiplier: v - soft(v, lambda)})
		}
	}
	return rows, newActiveSet(x, rows).solve()
}

func appendRows(rows []row, name string, a [][]float64, b []float64, n int, low float64) ([]row, error) {
	if len(a) != len(b) {
		return nil, fmt.Errorf("optimizers: Polytope.%s has %s but %s", name, words.Count(len(a), "row"), words.Count(len(b), "right-hand side"))
	}
	for i, normal := range a {
		if len(normal) != n || !kernel.AllFinite(normal) || !kernel.Finite(b[i]) {
			return nil, fmt.Errorf("optimizers: row %d of Polytope.%s needs %d finite entries and a finite right-hand side", i, name, n)
		}
		rows = append(rows, row{normal: normal, limit: b[i], length: nonzero(norm2(normal)), low: low, high: math.Inf(1)})
	}
	return rows, nil
}
