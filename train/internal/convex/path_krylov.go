package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// A krylov is a run of conjugate gradients on A + base·I, which goes on as far as it is needed. The
// run for a larger shift has the same residuals but for their lengths, so it needs no products.
type krylov struct {
	*conjugate
	a          optimizers.Operator
	base       float64
	iterations []iteration
	most       int
}

// An iteration begins with a residual of some squared size, and moves by length along a
// direction that has a share, turn, of the last.
type iteration struct {
	residual           []float64
	size, turn, length float64
}

func newKrylov(a optimizers.Operator, grad []float64, base float64, most int) *krylov {
	k := &krylov{conjugate: newConjugate(make([]float64, len(grad)), grad), a: a, base: base, most: most}
	k.aim(k.residual)
	return k
}

// extend makes one more iteration.
func (k *krylov) extend() error {
	if err := k.a(k.product, k.direction); err != nil {
		return err
	}
	kernel.Axpy(k.product, k.base, k.direction)
	length := k.size / k.curvature()
	k.iterations = append(k.iterations, iteration{slices.Clone(k.residual), k.size, k.turn, length})
	k.move(length)
	k.aim(k.residual)
	return nil
}

// solve sets x so that (A + λ·I)x = −grad, until |residual|²/λ is within accuracy or x is at rest.
func (k *krylov) solve(x []float64, shift, accuracy float64) error {
	run := shifted{shift: shift - k.base, ratio: 1, lastRatio: 1, lastLength: 1, travelled: []float64{0}}
	for i := 0; i < k.most && !run.atRest(); i++ {
		size := k.size
		if i < len(k.iterations) {
			size = k.iterations[i].size
		}
		if size == 0 || i > 0 && run.ratio*run.ratio*size <= accuracy*shift {
			break
		}
		if i == len(k.iterations) {
			if err := k.extend(); err != nil {
				return err
			}
		}
		run.follow(k.iterations[i])
	}
	clear(x)
	for i, weight := range run.x {
		kernel.Axpy(x, weight, k.iterations[i].residual)
	}
	return nil
}

// A shifted run follows a krylov. Its residual is always the krylov's times ratio, and its
// vectors are held as weights on those residuals.
type shifted struct {
	shift, ratio, lastRatio, lastLength float64

	x, direction []float64
	square       float64   // of the direction
	travelled    []float64 // by the end of each iteration
}

func (r *shifted) follow(it iteration) {
	turn := it.turn * math.Pow(r.ratio/r.lastRatio, 2)
	kernel.Scale(r.direction, turn, r.direction)
	r.x, r.direction = append(r.x, 0), append(r.direction, r.ratio)
	r.square = turn*turn*r.square + r.ratio*r.ratio*it.size // the residuals are orthogonal
	change := 1 / (1 + it.length*r.shift + it.turn*it.length/r.lastLength*(1-r.ratio/r.lastRatio))
	kernel.Axpy(r.x, it.length*change, r.direction)
	r.ratio, r.lastRatio, r.lastLength = change*r.ratio, r.ratio, it.length
	r.travelled = append(r.travelled, r.travelled[len(r.travelled)-1]+it.length*change*math.Sqrt(r.square))
}

// atRest reports whether the last quarter of the iterations have hardly moved x. On a wide
// table the data's own curvature settles it long before a tiny λ could prove so.
func (r *shifted) atRest() bool {
	last := len(r.travelled) - 1
	from := last - last/4 - 3
	return from > 0 && r.travelled[last]-r.travelled[from] <= 0.01*r.travelled[last]
}
