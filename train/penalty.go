package train

import (
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
)

// A penalty is l1·|w|₁ + l2/2·|w|².
type penalty struct{ l1, l2 float64 }

// choosePenalty settles a linear model's penalty, and records why.
func (s *setup) choosePenalty(summary *Summary) penalty {
	l1, l2 := s.opts.L1, s.opts.L2
	if l1.given || l2.given || s.loss.Traits().Family == "linear" {
		return penalty{l1.value, l2.value}
	}
	summary.Choices = append(summary.Choices, "The penalty is l2 = 1/rows, which keeps coefficients finite; --l2 cv tunes it.")
	return penalty{l2: 1 / s.weight}
}

// setBaselines takes away each text column's first level, unless a penalty can share
// out what the levels have in common with the intercept.
func (s *setup) setBaselines(p penalty) {
	for j := range s.schema.Features {
		f := &s.schema.Features[j]
		f.Baseline = f.Kind == datasets.Text && p == penalty{}
	}
}

// strengths returns each input's own l1 and l2 in the schema's coordinates, the
// intercept's first if there is one.
func (s *setup) strengths(p penalty) (l1, l2 []float64, err error) {
	inputs := s.schema.Inputs()
	factors, err := s.penaltyFactors(inputs)
	if err != nil {
		return nil, nil, err
	}
	if !s.opts.NoIntercept {
		l1, l2 = []float64{0}, []float64{0}
	}
	for j, input := range inputs {
		seen := 1.0 // the weight that the penalty sees, for a parameter of 1
		if s.opts.NoStandardize {
			seen = 1 / input.Scale
		}
		l1, l2 = append(l1, p.l1*factors[j]*seen), append(l2, p.l2*factors[j]*seen*seen)
	}
	return l1, l2, nil
}

// penaltyFactors looks for each input under its own name, and then its column's.
func (s *setup) penaltyFactors(inputs []datasets.Input) ([]float64, error) {
	given, factors := s.opts.PenaltyFactors, slices.Repeat([]float64{1}, len(inputs))
	if len(given) == 0 {
		return factors, nil
	}
	known := map[string]bool{}
	for j, input := range inputs {
		names := []string{input.Name}
		if input.Feature >= 0 {
			names = []string{s.schema.Features[input.Feature].Name, input.Name}
		}
		for _, name := range names {
			if factor, ok := given[name]; ok {
				factors[j], known[name] = factor, true
			}
		}
	}
	for name := range given {
		// A fold may lack a level that the whole table has.
		if !known[name] && s.rows.Mask == nil {
			return nil, optionError{fmt.Errorf("there is a penalty factor for %q, but no such feature or coefficient", name)}
		}
	}
	return factors, nil
}
