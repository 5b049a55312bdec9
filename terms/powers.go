package terms

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// MaxDegree is the highest degree of [Powers].
const MaxDegree = 10

// Powers are a number as it stands or, with a Degree, its polynomials from the first degree to
// that one. As R's are, those are orthonormal over the training rows.
type Powers struct {
	Degree int `json:"degree,omitempty"`
	// A missing number has each function's mean. If MarkGaps is set and the training rows have
	// any, an Indicator is 1 for them.
	MarkGaps  bool `json:"mark_gaps,omitempty"`
	Indicator bool `json:"indicator,omitempty"`

	Mean float64 `json:"mean,omitempty"`
	// Coefficients has Degree + 1 for each polynomial, of the powers of x − Mean.
	Coefficients []float64 `json:"coefficients,omitempty"`
}

func (p *Powers) learn(v *Variable, rows *Training, values func(*Tile) []float64) error {
	spreads, err := rows.spreadsOf(v.Name, 1, func(t *Tile, columns [][]float64) { columns[0] = values(t) })
	if err != nil {
		return err
	}
	learned := *p
	learned.Mean, learned.Indicator, v.Powers = spreads[0].Mean, p.MarkGaps && spreads[0].Gaps, &learned
	if p.Degree == 0 {
		return nil
	}
	return learned.orthonormalise(v.Name, rows, values, spreads[0].Deviation)
}

// orthonormalise finds the polynomials as the rows of L⁻¹, where L·Lᵀ is the Gram matrix of the powers.
func (p *Powers) orthonormalise(name string, rows *Training, values func(*Tile) []float64, deviation float64) error {
	order := p.Degree + 1
	moments := make([]float64, 2*order-1)
	err := rows.Mean(moments, func(t *Tile, sums []float64) {
		for i, x := range values(t) {
			for k, power := 0, t.Weight[i]; k < len(sums) && t.Weight[i] > 0 && !math.IsNaN(x); k++ {
				sums[k], power = sums[k]+power, power*(x-p.Mean)/deviation
			}
		}
	})
	if err != nil {
		return err
	}
	gram := kernel.NewMatrix(order, order)
	for i := range order {
		kernel.Scale(gram.Row(i), rows.x.Weight, moments[i:][:order])
	}
	factor := linalg.Factor(rows.pool, gram, 1e-12)
	if factor.Dependent() != nil {
		return fmt.Errorf("%s: %s needs more distinct values than the training rows have; lower its degree", rows.Name(), name)
	}
	transposed := factor.InverseRoot()
	for degree := 1; degree < order; degree++ {
		for k := range order {
			p.Coefficients = append(p.Coefficients, transposed.Row(k)[degree]/math.Pow(deviation, float64(k)))
		}
	}
	return nil
}

func (p *Powers) check() error {
	if p.Degree < 0 || p.Degree > MaxDegree || len(p.Coefficients) != p.Degree*(p.Degree+1) || !kernel.AllFinite(p.Coefficients) {
		return errors.New("its coefficients do not suit its degree")
	}
	return nil
}

func (p *Powers) size() int {
	if p.Indicator {
		return max(1, p.Degree) + 1
	}
	return max(1, p.Degree)
}

func (p *Powers) label(_ *Variable, function int) string {
	switch {
	case function == max(1, p.Degree):
		return "=" + datasets.Missing
	case p.Degree > 0:
		return strconv.Itoa(function + 1)
	}
	return ""
}

// function returns one of the basis's at each x, which may be x itself.
func (p *Powers) function(f int, x []float64, t *Tile) []float64 {
	whole := kernel.AllFinite(x)
	if p.Degree == 0 && f == 0 && whole {
		return x
	}
	values, missing := t.Scratch(), 0.0
	switch {
	case f == max(1, p.Degree):
		clear(values)
		missing = 1
	case p.Degree == 0:
		copy(values, x)
		missing = p.Mean
	default:
		c := p.Coefficients[f*(p.Degree+1):][:p.Degree+1]
		kernel.Scale(values, c[p.Degree], t.Ones())
		for _, coefficient := range slices.Backward(c[:p.Degree]) {
			kernel.StandardizeBy(values, x, p.Mean, 1, values)
			kernel.Standardize(values, values, -coefficient, 1)
		}
	}
	for i := 0; !whole && i < len(x); i++ {
		if math.IsNaN(x[i]) {
			values[i] = missing
		}
	}
	return values
}

func (p *Powers) basis(*Variable) Basis {
	present := Piece{Functions: indices.UpTo[int32](p.Degree), Coefficients: p.Coefficients, Origin: p.Mean}
	var missing Piece
	if p.Degree == 0 {
		present = Piece{Functions: indices.UpTo[int32](1), Coefficients: []float64{0, 1}}
		missing = Piece{Functions: indices.UpTo[int32](1), Coefficients: []float64{p.Mean}}
	}
	if p.Indicator {
		missing = Piece{Functions: slices.Concat(missing.Functions, []int32{int32(p.size() - 1)}), Coefficients: append(missing.Coefficients, 1)}
	}
	return Basis{Pieces: []Piece{present, missing}}
}
