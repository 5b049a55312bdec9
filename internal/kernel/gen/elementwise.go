package main

func elementwiseKernels() {
	pairwise("mul", func(x, y vec) vec { return x.mul(y) })
	pairwise("add", func(x, y vec) vec { return x.add(y) })
	pairwise("sub", func(x, y vec) vec { return x.sub(y) })
	pairwise("larger", func(x, y vec) vec { return x.is(unordered, x).choose(x, y.atLeast(x)) })

	kernel("axpy(y []float64, a float64, x []float64)", func() {
		y, a, x := base("y"), scalar("a"), base("x")
		each("y", 4, func(s span) { s.store(y, s.load(y).addProduct(a, s.load(x))) })
	})
	kernel("standardize(dst, x []float64, centre, scale float64)", func() {
		dst, x, centre, scale := base("dst"), base("x"), scalar("centre"), scalar("scale")
		each("dst", 4, func(s span) { s.store(dst, s.load(x).sub(centre).mul(scale)) })
	})
	kernel("standardizeBy(dst, x []float64, centre, scale float64, r []float64)", func() {
		dst, x, centre, scale, r := base("dst"), base("x"), scalar("centre"), scalar("scale"), base("r")
		each("dst", 4, func(s span) { s.store(dst, s.load(x).sub(centre).mul(scale).mul(s.load(r))) })
	})
	kernel("fillGaps(filled, indicator, x []float64, fill float64)", fillGaps)
	kernel("adam(x, m, v, grad []float64, kept, step, beta1, beta2, epsilon float64)", adam)
	kernel("adaGrad(x, squares, grad []float64, step, epsilon float64)", adaGrad)
}

// pairwise declares a kernel that sets dst[i] to formula(x[i], y[i]).
func pairwise(name string, formula func(x, y vec) vec) {
	kernel(name+"(dst, x, y []float64)", func() {
		dst, x, y := base("dst"), base("x"), base("y")
		each("dst", 4, func(s span) { s.store(dst, formula(s.load(x), s.load(y))) })
	})
}

func fillGaps() {
	filled, indicator, x, fill, one := base("filled"), base("indicator"), base("x"), scalar("fill"), constant(1)
	each("x", 2, func(s span) {
		v := s.load(x)
		gap := v.is(unordered, v)
		s.store(filled, gap.choose(fill, v))
		s.store(indicator, gap.keep(one))
	})
}

func adam() {
	x, m, v, grad := base("x"), base("m"), base("v"), base("grad")
	kept, step, beta1, beta2, epsilon := scalar("kept"), scalar("step"), scalar("beta1"), scalar("beta2"), scalar("epsilon")
	rest1, rest2 := constant(1).sub(beta1), constant(1).sub(beta2)
	flush := func(v vec, tiny float64) vec { return v.abs().is(notLess, constant(tiny)).keep(v) }
	each("x", 1, func(s span) {
		claimAhead(s, x)
		g := flush(s.load(grad), 1e-100)
		mean := flush(g.mul(rest1).addProduct(beta1, s.load(m)), 1e-100)
		square := flush(g.mul(g).mul(rest2).addProduct(beta2, s.load(v)), 1e-250)
		s.store(m, mean)
		s.store(v, square)
		s.store(x, s.load(x).mul(kept).subProduct(step, mean.div(square.sqrt().add(epsilon))))
	})
}

func adaGrad() {
	x, squares, grad, step, epsilon := base("x"), base("squares"), base("grad"), scalar("step"), scalar("epsilon")
	each("x", 1, func(s span) {
		claimAhead(s, x)
		g := s.load(grad)
		sum := s.load(squares).addProduct(g, g)
		s.store(squares, sum)
		s.store(x, s.load(x).subProduct(step, g.div(sum.sqrt().add(epsilon))))
	})
}
