package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomMatrix(rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = rand.Float64()
	}
	return m
}

// rate times run, and reports billions of units a second given its units of work.
func rate(b *testing.B, name string, work int, unit string, run func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(work)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "G"+unit+"/s")
	})
}

func BenchmarkElementwise(b *testing.B) {
	const n = 512
	for name, e := range elementwise {
		s := slices.Collect(slices.Chunk(randomMatrix(e.slices, n).Data, n))
		rate(b, name, n, "element", func() { e.kernel(s) })
	}
}

func BenchmarkLayer(b *testing.B) {
	for _, shape := range [][3]int{{51, 64, 128}, {64, 64, 128}, {96, 96, 64}, {64, 1, 128}, {128, 26, 128}, {784, 256, 128}} {
		benchmarkLayer[float64](b, shape[0], shape[1], shape[2])
		benchmarkLayer[float32](b, shape[0], shape[1], shape[2])
	}
}

func benchmarkLayer[T Float](b *testing.B, inputs, units, rows int) {
	random := func(rows, cols int) Grid[T] {
		return Packed(Narrowed(new([]T), randomMatrix(rows, cols).Data), rows, cols)
	}
	w, wT, x, z := random(inputs, units), random(units, inputs), random(rows, inputs), random(rows, units)
	dw, dx, y := NewMatrix(inputs, units), random(rows, inputs), random(rows, units)
	name, flops := fmt.Sprintf("%T/%dx%dx%d/", T(0), inputs, units, rows), 2*inputs*units*rows
	rate(b, name+"forward", flops, "FLOP", func() { Multiply(y, x, w, Fused[T]{Bias: w.Data, ReLU: true}) })
	rate(b, name+"inputs", flops, "FLOP", func() {
		Transpose(wT, w)
		Multiply(dx, z, wT, Fused[T]{Gate: x.Data})
	})
	rate(b, name+"weights", flops, "FLOP", func() { AddTMul(dw, x, z) })
}

func BenchmarkGram(b *testing.B) {
	for _, shape := range [][2]int{{51, 512}, {385, 128}, {1000, 256}} {
		n, depth := shape[0], shape[1]
		c, a, narrow := NewMatrix(n, n), randomMatrix(n, depth), Matrix32{make([]float32, n*depth), n, depth, depth}
		StandardizeBy32(narrow.Data, a.Data, 0, 1, a.Data)
		name, flops := fmt.Sprintf("%dx%d/", n, depth), n*(n+1)*depth
		rate(b, name+"float64", flops, "FLOP", func() { AddGram(c, a) })
		rate(b, name+"float32", flops, "FLOP", func() { AddGram32(c, narrow) })
	}
}

func BenchmarkSparse(b *testing.B) {
	const rows, cols = 200_000, 50_000
	start, index := []int32{0}, []int32{}
	for i := range rows {
		for range 50 + rand.IntN(41) {
			index = append(index, int32(math.Pow(cols, rand.Float64()))) // Zipf's law
		}
		slices.Sort(index[start[i]:])
		index = index[:int(start[i])+len(slices.Compact(index[start[i]:]))]
		start = append(start, int32(len(index)))
	}
	value, z, w := randomMatrix(1, len(index)).Data, make([]float64, rows), make([]float64, cols)
	rate(b, "AddSparse", len(index), "entry", func() { AddSparse(z, start, index, value, w) })
	rate(b, "ScatterSparse", len(index), "entry", func() { ScatterSparse(w, start, index, value, z) })
}

// BenchmarkTiles sets both passes of a logistic gradient beside a plain read of the same memory.
func BenchmarkTiles(b *testing.B) {
	for _, shape := range [][3]int{{1 << 20, 50, 512}, {20_480, 1000, 64}} {
		cols, rows := shape[1], shape[2]
		tiles := randomMatrix(shape[0]/rows, cols*rows)
		w, centre, g := randomMatrix(1, cols).Data, randomMatrix(1, cols).Data, make([]float64, cols)
		z, loss, columns := make([]float64, rows), make([]float64, rows), make([][]float64, cols)
		name, bytes := fmt.Sprintf("%dx%d/", shape[0], cols), 8*len(tiles.Data)
		rate(b, name+"read", bytes, "B", func() { Sum(tiles.Data) })
		rate(b, name+"gradient", bytes, "B", func() {
			for i := range tiles.Rows {
				columns = slices.AppendSeq(columns[:0], slices.Chunk(tiles.Row(i), rows))
				clear(z)
				AddColumns(z, columns, centre, w)
				Softplus(loss, z, z)
				DotColumns(g, columns, centre, z, tiles.Row((i+1)%tiles.Rows))
			}
		})
	}
}
