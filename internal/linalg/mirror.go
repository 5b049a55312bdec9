package linalg

import "github.com/descent/descent/internal/kernel"

// MirrorUp copies a square matrix's lower triangle to its upper one.
func MirrorUp(m kernel.Matrix) { mirror(m.Data, m.Rows, m.Stride, 1) }

// MirrorDown copies the upper triangle to the lower one.
func MirrorDown(m kernel.Matrix) { mirror(m.Data, m.Rows, 1, m.Stride) }

// mirror sets entry (j, i) to entry (i, j) for each i above j, in bands that stay in cache.
func mirror(data []float64, size, strideOfI, strideOfJ int) {
	const band = 16
	for top := 0; top < size; top += band {
		bottom := min(top+band, size)
		for j := range bottom {
			for i := max(top, j+1); i < bottom; i++ {
				data[j*strideOfI+i*strideOfJ] = data[i*strideOfI+j*strideOfJ]
			}
		}
	}
}
