package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// A sample that misses the heaviest rows gives a Hessian whose steps are too long, however near the optimum.
func TestAFewHeavyRowsDoNotSlowATallFit(t *testing.T) {
	for seed := range uint64(8) {
		s, rng := newStudy(seed, 100_000, 7, 0, model.Poisson{}), rand.New(rand.NewPCG(seed, 1))
		for range s.y {
			s.weight = append(s.weight, math.Exp(4*rng.NormFloat64()))
		}
		r := converge(t, s.table(t), train.Options{Model: "poisson", Weights: "weight", L2: train.Fixed(1e-6)})
		assert.Less(t, r.Iterations, 30, "seed %d", seed)
	}
}

// Many rows then rest at their kinks with slopes at the end of their range, which a proof cannot correct.
func TestAHingeIsProvenOnceItIsSolved(t *testing.T) {
	for seed := range uint64(4) {
		s := newStudy(seed, 16_000, 2, 1200, model.Hinge{})
		for j := range s.x {
			for i, x := range s.x[j] {
				s.x[j][i] = math.Round(x * math.Pow(10, float64(2-j)))
			}
		}
		for i := range s.y {
			if i%4 > 0 {
				s.y[i] = 0
			}
		}
		for _, l2 := range []float64{0.01, 1} {
			r := converge(t, s.table(t), train.Options{Loss: model.Hinge{}, L2: train.Fixed(l2)})
			assert.Less(t, r.Iterations, 30, "seed %d, l2 %g", seed, l2)
		}
	}
}

// At the optimum, a flag that one row has must fit that row exactly.
func TestAMedianRegressionTakesRareFlags(t *testing.T) {
	const rows, flags = 12_000, 100
	s, rng := newStudy(1, rows, 2, 0, model.Squared{}), rand.New(rand.NewPCG(1, 2))
	for j := range flags {
		flag := make([]float64, rows)
		for range 1 + j*j/20 {
			flag[rng.IntN(rows)] = 1
		}
		s.x = append(s.x, flag)
	}
	r := converge(t, s.table(t), train.Options{Loss: model.Quantile{Q: 0.5}, L2: train.Fixed(0)})
	assert.Less(t, r.Evaluations, 200)
	row, layer := slices.Index(s.x[2], 1), r.Model.Layers[0]
	score := layer.Bias[0]
	for j, x := range s.x {
		score += layer.Weights[j][0] * x[row]
	}
	assert.InDelta(t, s.y[row], score, 1e-6)
}

// Rows that can be separated have a widest margin, which every weak enough ridge finds. The objective is then the ridge alone.
func TestAHingeThatInterpolatesIsInProportionToItsRidge(t *testing.T) {
	for seed := range uint64(3) {
		table := newStudy(seed, 16, 5000, 0, model.Hinge{}).table(t)
		perRidge := func(l2 float64) float64 {
			return float64(converge(t, table, train.Options{Loss: model.Hinge{}, L2: train.Fixed(l2)}).Objective) / l2
		}
		assert.InEpsilon(t, perRidge(1e-3), perRidge(1e-7), 1e-2, "seed %d", seed)
	}
}

// At the optimum each row gets the mean of its twins' targets, and every slope is only rounding.
func TestBoundsOnThousandsOfInputsAllowAProofWhereRowsRepeat(t *testing.T) {
	for seed := range uint64(4) {
		s := newStudy(seed, 2, 3000, 0, model.Squared{}).pick([]int{0, 0, 0, 1})
		s.y = []float64{1, -3e9, 2, 5}
		r := converge(t, s.table(t), train.Options{Loss: model.Squared{}, L2: train.Fixed(0), Constraints: []string{"all>=0"}})
		assert.InEpsilon(t, (1e18+4e18+1e18)/8, float64(r.Objective), 1e-8, "seed %d", seed)
	}
}

func TestATargetThatVariesInItsLastDigitsConverges(t *testing.T) {
	for _, size := range []float64{0.3, 1.7e9, 1.7e18} {
		s := newStudy(1, 300, 3, 0, model.Squared{})
		s.y = slices.Repeat([]float64{size, math.Nextafter(size, math.Inf(1)), size}, 100)
		r := converge(t, s.table(t), train.Options{Loss: model.Squared{}})
		assert.InEpsilon(t, size, r.Model.Layers[0].Bias[0], 1e-14)
	}
}
