package inference

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// rowMeat returns the sum of each row's gradient times its transpose (White 1980). With jackknife,
// the gradient is the one that the row would have if it had been left out of the fit (MacKinnon and White 1985).
func (f *Fit) rowMeat(jackknife bool) (kernel.Matrix, error) {
	size, workers := f.Root.Rows, f.newWorkers()
	// The f copies of a row each have 1/f of its weight, so together they count for weight²/f.
	slopes := func(t *design.Tile) kernel.Matrix {
		u, copies, factors := f.slopes(t), t.Copies(&f.rows), t.Scratch()
		if jackknife {
			workers[t.Worker].leaveOut(u, t, copies)
		}
		for i, count := range copies {
			factors[i] = 1 / math.Sqrt(max(count, 1))
		}
		for k := range u.Rows {
			kernel.Mul(u.Row(k), u.Row(k), factors)
		}
		return u
	}

	meat := kernel.NewMatrix(size, size)
	if f.Model.Outputs > 1 || f.Totals != nil || f.Collinear {
		return meat, f.X.Sum(meat.Data, f.PassCost()+float64(4*size*size), func(t *design.Tile, sums []float64) {
			w := &workers[t.Worker]
			u, gradients := slopes(t), zeros(&w.gradients, t.Rows, size)
			w.addGradients(gradients, t, u, w.counting(t.Rows), w.counting(t.Rows))
			f.addSquares(kernel.Matrix{Data: sums, Rows: size, Cols: size, Stride: size}, gradients, &w.whitened)
		})
	}

	// It is a Gram matrix, which passes over the zeros of levels.
	err := f.X.MeanGram(meat.Data, f.X.Subset(f.Inverse.Inputs), func(t *design.Tile, _ []float64) []float64 {
		u := slopes(t).Row(0)
		kernel.Mul(u, u, u)
		return u
	})
	kernel.Scale(meat.Data, f.X.Weight, meat.Data)
	linalg.MirrorUp(meat)
	half := kernel.NewMatrix(size, size)
	kernel.SetMul(half, meat, f.Root)
	kernel.SetTMul(meat, f.Root, half)
	return meat, err
}

// slopes returns the weighted slopes of a tile's rows, with a row for each output but the base.
func (f *Fit) slopes(t *design.Tile) kernel.Matrix {
	u := f.Slopes(t, f.Scores(t, f.Theta))
	for place, k := range f.Inverse.Outputs {
		kernel.Mul(u.Row(place), u.Row(k), t.Weight)
	}
	u.Rows = len(f.Inverse.Outputs)
	return u
}

// addSquares adds (g·R)ᵀ·(g·R) to meat, for the gradients g.
func (f *Fit) addSquares(meat, gradients kernel.Matrix, scratch *[]float64) {
	const band = 256
	for top := 0; top < gradients.Rows; top += band {
		part := gradients.Slice(top, min(top+band, gradients.Rows), 0, gradients.Cols)
		whitened := zeros(scratch, part.Rows, part.Cols)
		kernel.SetMul(whitened, part, f.Root)
		kernel.AddTMul(meat, whitened, whitened)
	}
}

// A worker has the scratch space for one tile at a time.
type worker struct {
	*Fit
	records, gradients, whitened []float64
	numbers, rows, levels        []int32
	values                       []float64
}

func (f *Fit) newWorkers() []worker { return slices.Repeat([]worker{{Fit: f}}, f.X.Workers()) }

// zeros returns a matrix in memory, which it grows if need be.
func zeros(memory *[]float64, rows, cols int) kernel.Matrix {
	*memory = slices.Grow((*memory)[:0], rows*cols)[:rows*cols]
	clear(*memory)
	return kernel.Matrix{Data: *memory, Rows: rows, Cols: cols, Stride: cols}
}

// counting returns 0, 1, … up to n−1.
func (w *worker) counting(n int) []int32 {
	for len(w.numbers) < n {
		w.numbers = append(w.numbers, int32(len(w.numbers)))
	}
	return w.numbers[:n]
}

// inputs returns a row of the kept inputs for each of a tile's rows. It lists those that have an
// absorbed level in w.rows, with their w.levels.
func (w *worker) inputs(t *design.Tile) kernel.Matrix {
	x, dense := zeros(&w.records, t.Rows, len(w.Inverse.Inputs)), t.Dense()
	w.rows, w.levels = w.rows[:0], w.levels[:0]
	kernel.Transpose(x.Slice(0, t.Rows, 0, dense.Rows), dense)
	if dense.Rows == w.X.Inputs() {
		return x
	}
	entries := t.Entries()
	for i := range t.Rows {
		for e := entries.Start[i]; e < entries.Start[i+1]; e++ {
			switch j := int(entries.Index[e]); {
			case j < w.FirstLevel:
				x.Row(i)[j] = entries.Value[e]
			case j >= w.FirstLevel+len(w.Totals):
				x.Row(i)[j-len(w.Totals)] = entries.Value[e]
			default:
				w.rows, w.levels = append(w.rows, int32(i)), append(w.levels, int32(j-w.FirstLevel))
			}
		}
	}
	kernel.AddRows(x.Data, w.Means.Data, x.Cols, w.rows, w.levels, t.Ones()[:len(w.rows)], -1)
	return x
}

// addGradients adds the gradient of each of a tile's rows in from, whose slopes are in u, to the row
// of sums that is listed in to.
func (w *worker) addGradients(sums kernel.Matrix, t *design.Tile, u kernel.Matrix, to, from []int32) {
	x, places := w.inputs(t), t.ScratchCodes()[:len(to)]
	for k := range u.Rows {
		w.values = w.values[:0]
		for e, i := range from {
			places[e], w.values = to[e]*int32(u.Rows)+int32(k), append(w.values, u.Data[k*u.Stride+int(i)])
		}
		kernel.AddRows(sums.Data, x.Data, x.Cols, places, from, w.values, 1)
	}
}

var errLeverage = errors.New("the row has a leverage of 1, as when it alone has some level, so --errors hc3 is undefined; use --errors robust")

// leaveOut divides each row's slopes by I − D·Q, where D is the Hessian of its loss and Q is xᵀ·H⁻¹·x
// for each pair of outputs. With one output, D·Q is the leverage.
func (w *worker) leaveOut(u kernel.Matrix, t *design.Tile, copies []float64) {
	x, outputs, size := w.inputs(t), w.Inverse.Outputs, w.Root.Rows
	whitened := zeros(&w.whitened, t.Rows, len(outputs)*size)
	for k := range outputs {
		kernel.SetMul(whitened.Slice(0, t.Rows, k*size, (k+1)*size), x, w.Root.Slice(k*x.Cols, (k+1)*x.Cols, 0, size))
	}
	absorbed, d := t.Scratch(), t.ScratchScores(w.Model.Outputs)
	clear(absorbed)
	for e, i := range w.rows {
		absorbed[i] = 1 / w.Totals[w.levels[e]]
	}
	w.Loss.Curvature(d, w.Scores(t, w.Theta), t.Target)

	system := kernel.NewMatrix(len(outputs), len(outputs)+1)
	for i, count := range copies {
		if count == 0 {
			continue
		}
		for l := range outputs {
			mean := 0.0 // softmax's D is diag(d) − d·dᵀ
			for k, class := range outputs {
				q := absorbed[i] + kernel.Dot(whitened.Row(i)[k*size:][:size], whitened.Row(i)[l*size:][:size])
				if system.Row(k)[l] = q; d.Rows > 1 {
					mean += d.Row(class)[i] * q
				}
			}
			for k, class := range outputs {
				system.Row(k)[l] = -t.Weight[i] / count * d.Row(class)[i] * (system.Row(k)[l] - mean)
			}
			system.Row(l)[l]++
			system.Row(l)[len(outputs)] = u.Row(l)[i]
		}
		if !eliminate(system) {
			t.Fail(i, errLeverage)
		}
		for k := range outputs {
			u.Row(k)[i] = system.Row(k)[len(outputs)]
		}
	}
}

// eliminate solves a small system that is near the identity, whose last column is the right side
// and becomes the solution. It reports false if the system is singular.
func eliminate(system kernel.Matrix) bool {
	const rounding = 1e-8
	for k := range system.Rows {
		row := system.Row(k)
		if !(math.Abs(row[k]) > rounding) {
			return false
		}
		kernel.Scale(row, 1/row[k], row)
		for l := range system.Rows {
			if l != k {
				kernel.AxpyShort(system.Row(l), -system.Row(l)[k], row)
			}
		}
	}
	return true
}
