package kernel

import "slices"

// The assembly here takes eights, and its twins give the rest the same bits.

// Narrow copies x to dst's precision. In float32 a value below 1e-18 in size becomes 0, so that no
// product of two is subnormal.
func Narrow[T Float](dst []T, x []float64) {
	need(len(dst), len(x))
	if !IsSingle[T]() {
		copy(as[float64](dst), x)
		return
	}
	whole := len(dst) &^ 7
	narrow(as[float32](dst[:whole]), x)
	narrowGo(as[float32](dst[whole:]), x[whole:])
}

func narrowGo(dst []float32, x []float64) {
	for i := range dst {
		dst[i] = float32(flush(x[i], 1e-18))
	}
}

// Narrowed returns x in T's precision: x itself, or else a copy in room, which it grows.
func Narrowed[T Float](room *[]T, x []float64) []T {
	if !IsSingle[T]() {
		return as[T](x)
	}
	*room = slices.Grow((*room)[:0], len(x))[:len(x)]
	Narrow(*room, x)
	return *room
}

// Widened is like [Narrowed], the other way.
func Widened[T Float](room *[]float64, x []T) []float64 {
	if !IsSingle[T]() {
		return as[float64](x)
	}
	*room = slices.Grow((*room)[:0], len(x))[:len(x)]
	whole := len(x) &^ 7
	widen((*room)[:whole], as[float32](x))
	widenGo((*room)[whole:], as[float32](x[whole:]))
	return *room
}

func widenGo(dst []float64, x []float32) {
	for i := range dst {
		dst[i] = float64(x[i])
	}
}

// StandardizeBy32 is StandardizeBy rounded to float32.
func StandardizeBy32(dst []float32, x []float64, centre, scale float64, r []float64) {
	need(len(dst), min(len(x), len(r)))
	whole := len(dst) &^ 7
	standardizeBy32(dst[:whole], x, centre, scale, r)
	standardizeBy32Go(dst[whole:], x[whole:], centre, scale, r[whole:])
}

func standardizeBy32Go(dst []float32, x []float64, centre, scale float64, r []float64) {
	for i := range dst {
		dst[i] = float32((x[i] - centre) * scale * r[i])
	}
}
