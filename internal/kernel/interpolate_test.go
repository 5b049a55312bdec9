package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInterpolateSumsHatFunctionsAndSpreadIsItsTranspose(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for rows := range 9 {
			checkInterpolation[float64](t, rng, rows, 1e-14)
			checkInterpolation[float32](t, rng, rows, 1e-5)
		}
	})
}

func checkInterpolation[T Float](t *testing.T, rng *rand.Rand, rows int, tolerance float64) {
	const knots = 5 // of each curve
	curves := Curves{Inputs: []int32{2, 0}, Firsts: []int32{0, knots}}
	table, scores, positions := fenced(t, rng, Channels*(2*knots+1)), fenced(t, rng, 2*knots+1), NewMatrix(rows, 3)
	for i := range positions.Data {
		positions.Data[i] = float64(rng.IntN(4*(knots-1)+1)) / 4
	}
	want, wantScored := make([]float64, rows*2*Channels), slices.Clone(positions.Data)
	for i := range rows {
		for j, input := range curves.Inputs {
			wantScored[3*i+int(input)] = 0
			for k := range knots {
				hat := max(0, 1-math.Abs(positions.Row(i)[input]-float64(k)))
				wantScored[3*i+int(input)] += hat * scores[j*knots+k]
				Axpy(want[(2*i+j)*Channels:][:Channels], hat, table[(j*knots+k)*Channels:])
			}
		}
	}
	in := func(x []float64) []T { return Narrowed(new([]T), slices.Clone(x)) }
	values, scored, at := make([]T, len(want)), in(positions.Data), Packed(in(positions.Data), rows, 3)
	Interpolate(curves, values, scored, at, in(table), in(scores))
	requireNear(t, want, widened(values), tolerance)
	requireNear(t, wantScored, widened(scored), tolerance)

	running := in(table[:2*Channels])
	RunningSums(running, false)
	RunningSums(running, true)
	for c := range Channels {
		requireNear(t, []float64{2*table[c] + table[Channels+c], table[c] + table[Channels+c]}, widened([]T{running[c], running[Channels+c]}), tolerance)
	}

	other, sums := fenced(t, rng, len(want)), make([]T, len(table))
	Spread(curves, sums, in(other), at)
	require.InDelta(t, Dot(other, want), Dot(widened(sums), table), 10*tolerance)
}
