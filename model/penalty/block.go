package penalty

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A Block is ½·|Rows·θ|² on a run of Size inputs, such as the roughness of a spline. Its Hessian is
// never formed to multiply by, as a strong one would lose a smooth θ's digits.
type Block struct {
	First, Size int
	Rows        Sparse // whose indices count from First
}

// Sparse holds compressed rows: row i has the Index and Value from Start[i] up to Start[i+1].
type Sparse = storage.Sparse

// AddTo implements [Penalty].
func (b Block) AddTo(s *Sum) { s.Blocks = append(s.Blocks, b) }

// eachRow visits the inputs and the values of each row.
func (b Block) eachRow(visit func(inputs []int32, values []float64)) {
	for i, end := range b.Rows.Start[1:] {
		visit(b.Rows.Index[b.Rows.Start[i]:end], b.Rows.Value[b.Rows.Start[i]:end])
	}
}

// addTimes adds the Hessian times v to dst, where each input has so many outputs.
func (b Block) addTimes(dst, v []float64, outputs int) {
	dst, v = dst[b.First*outputs:], v[b.First*outputs:]
	b.eachRow(func(inputs []int32, values []float64) {
		for k := range outputs {
			product := 0.0
			for e, j := range inputs {
				product += values[e] * v[int(j)*outputs+k]
			}
			for e, j := range inputs {
				dst[int(j)*outputs+k] += values[e] * product
			}
		}
	})
}

// addHessian adds it among some inputs, which ascend, to the lower triangle of h.
func (b Block) addHessian(h kernel.Matrix, among []int) {
	outputs, places := h.Rows/len(among), slices.Repeat([]int{-1}, b.Size)
	for place, _ := slices.BinarySearch(among, b.First); place < len(among) && among[place] < b.First+b.Size; place++ {
		places[among[place]-b.First] = place
	}
	b.eachRow(func(inputs []int32, values []float64) {
		for e, i := range inputs {
			for f, j := range inputs {
				for k := 0; k < outputs && 0 <= places[j] && places[j] <= places[i]; k++ {
					h.Row(places[i]*outputs + k)[places[j]*outputs+k] += values[e] * values[f]
				}
			}
		}
	})
}
