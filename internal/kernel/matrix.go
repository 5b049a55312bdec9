package kernel

import "unsafe"

// Float is either precision.
type Float interface{ float32 | float64 }

// SizeOf returns the bytes in a T.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// IsSingle reports whether T is float32.
func IsSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

// as returns a slice under the type that it is known to have.
func as[U, T Float](x []T) []U { return *(*[]U)(unsafe.Pointer(&x)) }

// View returns the Ts that some memory holds.
func View[T Float](memory []float64) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), 8/SizeOf[T]()*len(memory))
}

// Grid is a row-major view: entry (i, j) is Data[i*Stride+j].
type Grid[T Float] struct {
	Data               []T
	Rows, Cols, Stride int
}

type (
	// Matrix is a Grid of float64.
	Matrix = Grid[float64]
	// Matrix32 is a Grid of float32.
	Matrix32 = Grid[float32]
)

// NewMatrix allocates a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Matrix{make([]float64, rows*cols), rows, cols, cols} }

// Packed views so many rows of data, with no gaps between them.
func Packed[T Float](data []T, rows, cols int) Grid[T] {
	return Grid[T]{data[:rows*cols], rows, cols, cols}
}

// Row returns row i.
func (m Grid[T]) Row(i int) []T { return m.from(i, 0)[:m.Cols] }

// Slice returns the view of rows r0 to r1 and columns c0 to c1, ends excluded.
func (m Grid[T]) Slice(r0, r1, c0, c1 int) Grid[T] {
	return Grid[T]{m.from(r0, c0), r1 - r0, c1 - c0, m.Stride}
}

// from returns the data from entry (i, j) on. An empty view may start past the end.
func (m Grid[T]) from(i, j int) []T { return m.Data[min(i*m.Stride+j, len(m.Data)):] }

// need panics unless m has this shape and the data to fill it.
func (m Grid[T]) need(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || min(rows, cols, m.Stride) < 0 {
		panic("kernel: matrix shapes do not match")
	}
	if rows > 0 && cols > 0 {
		need((rows-1)*m.Stride+cols, len(m.Data))
	}
}
