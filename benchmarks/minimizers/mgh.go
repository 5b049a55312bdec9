package main

import (
	"math"
	"slices"
)

// mghProblems returns the functions of Moré, Garbow and Hillstrom, "Testing
// Unconstrained Optimization Software" (1981), from their standard starts. Their
// Meyer, Kowalik-Osborne and Osborne 1 are NIST's MGH10, MGH09 and MGH17.
func mghProblems() []problem { return slices.Concat(fixedSize(), variableSize(10)) }

func mgh(name string, start []float64, residuals func(x []num) []num, minima ...float64) problem {
	// The paper gives six digits, cut off.
	return problem{name: name, start: start, residuals: residuals, minima: minima, relative: 2e-5, slack: 1e-12}
}

func at(x ...float64) []float64 { return x }

// fitted is a problem with one residual for each of m observations.
func fitted(m int, residual func(x []num, i int, t num) num) func([]num) []num {
	return func(x []num) []num { return series(m, func(i int, t num) num { return residual(x, i, t) }) }
}

var (
	bardY     = []num{.14, .18, .22, .25, .29, .32, .35, .39, .37, .58, .73, .96, 1.34, 2.10, 4.39}
	gaussianY = []num{.0009, .0044, .0175, .0540, .1295, .2420, .3521, .3989, .3521, .2420, .1295, .0540, .0175, .0044, .0009}
	osborneY  = []num{
		1.366, 1.191, 1.112, 1.013, .991, .885, .831, .847, .786, .725, .746, .679, .608, .655, .616, .606, .602,
		.626, .651, .724, .649, .649, .694, .644, .624, .661, .612, .558, .533, .495, .500, .423, .395, .375,
		.372, .391, .396, .405, .428, .429, .523, .562, .607, .653, .672, .708, .633, .668, .645, .632, .591,
		.559, .597, .625, .739, .710, .729, .720, .636, .581, .428, .292, .162, .098, .054,
	}
)

func fixedSize() []problem {
	return []problem{
		mgh("Rosenbrock", at(-1.2, 1), rosenbrock, 0),
		mgh("Freudenstein-Roth", at(0.5, -2), func(x []num) []num {
			return []num{-13 + x[0] + ((5-x[1])*x[1]-2)*x[1], -29 + x[0] + ((x[1]+1)*x[1]-14)*x[1]}
		}, 0, 48.9842),
		mgh("Powell badly scaled", at(0, 1), func(x []num) []num {
			return []num{1e4*x[0]*x[1] - 1, exp(-x[0]) + exp(-x[1]) - 1.0001}
		}, 0),
		mgh("Brown badly scaled", at(1, 1), func(x []num) []num { return []num{x[0] - 1e6, x[1] - 2e-6, x[0]*x[1] - 2} }, 0),
		mgh("Beale", at(1, 1), func(x []num) []num {
			return []num{1.5 - x[0]*(1-x[1]), 2.25 - x[0]*(1-sq(x[1])), 2.625 - x[0]*(1-sq(x[1])*x[1])}
		}, 0),
		mgh("Jennrich-Sampson", at(0.3, 0.4), fitted(10, func(x []num, _ int, t num) num { return 2 + 2*t - exp(t*x[0]) - exp(t*x[1]) }), 124.362),
		mgh("helical valley", at(-1, 0, 0), func(x []num) []num {
			theta := atan(x[1]/x[0]) / (2 * math.Pi)
			if real(x[0]) < 0 {
				theta += 0.5
			}
			return []num{10 * (x[2] - 10*theta), 10 * (sqrt(sq(x[0])+sq(x[1])) - 1), x[2]}
		}, 0),
		mgh("Bard", at(1, 1, 1), fitted(15, func(x []num, i int, t num) num {
			return bardY[i] - x[0] - t/((16-t)*x[1]+whole(min(i+1, 15-i))*x[2])
		}), 8.21487e-3),
		mgh("Gaussian", at(0.4, 1, 0), fitted(15, func(x []num, i int, t num) num {
			return x[0]*exp(-x[1]*sq((8-t)/2-x[2])/2) - gaussianY[i]
		}), 1.12793e-8),
		mgh("Gulf", at(5, 2.5, 0.15), fitted(99, func(x []num, _ int, t num) num {
			return exp(-pow(abs(25+pow(-50*log(t/100), 2.0/3)-x[1]), x[2])/x[0]) - t/100
		}), 0),
		mgh("Box", at(0, 10, 20), fitted(10, func(x []num, _ int, t num) num {
			return exp(-t/10*x[0]) - exp(-t/10*x[1]) - x[2]*(exp(-t/10)-exp(-t))
		}), 0),
		mgh("Powell singular", at(3, -1, 0, 1), powell, 0),
		mgh("Wood", at(-3, -1, -3, -1), func(x []num) []num {
			return []num{10 * (x[1] - sq(x[0])), 1 - x[0], sqrt(90) * (x[3] - sq(x[2])), 1 - x[2], sqrt(10) * (x[1] + x[3] - 2), (x[1] - x[3]) / sqrt(10)}
		}, 0),
		mgh("Brown-Dennis", at(25, 5, -5, -1), fitted(20, func(x []num, _ int, t num) num {
			return sq(x[0]+t/5*x[1]-exp(t/5)) + sq(x[2]+x[3]*sin(t/5)-cos(t/5))
		}), 85822.2),
		mgh("Biggs", at(1, 2, 1, 1, 1, 1), fitted(13, func(x []num, _ int, t num) num {
			t /= 10
			return x[2]*exp(-t*x[0]) - x[3]*exp(-t*x[1]) + x[5]*exp(-t*x[4]) - exp(-t) + 5*exp(-10*t) - 3*exp(-4*t)
		}), 0, 5.65565e-3),
		mgh("Osborne 2", at(1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5), fitted(65, func(x []num, i int, _ num) num {
			t := whole(i) / 10
			return osborneY[i] - x[0]*exp(-t*x[4]) - sum(series(3, func(j int, _ num) num { return x[1+j] * exp(-sq(t-x[8+j])*x[5+j]) }))
		}), 4.01377e-2),
		mgh("Watson", make([]float64, 9), watson, 1.39976e-6),
		mgh("extended Powell", slices.Repeat(at(3, -1, 0, 1), 3), powell, 0),
		mgh("Chebyquad", points(8, func(j float64) float64 { return j / 9 }), chebyquad, 3.51687e-3),
	}
}

// variableSize has the published minima for n = 10.
func variableSize(n int) []problem {
	size, h, m := float64(n), 1/whole(n+1), whole(2*n)
	all := func(v float64) []float64 { return slices.Repeat(at(v), n) }
	arch := points(n, func(j float64) float64 { return j / (size + 1) * (j/(size+1) - 1) })
	over := func(x []num, term func(v, j num) num) num {
		return sum(series(len(x), func(j int, t num) num { return term(x[j], t) }))
	}
	cube := func(z num) num { return z * z * z }
	return []problem{
		mgh("extended Rosenbrock", slices.Repeat(at(-1.2, 1), n/2), rosenbrock, 0),
		mgh("penalty I", points(n, math.Abs), func(x []num) []num {
			return append(series(n, func(i int, _ num) num { return sqrt(1e-5) * (x[i] - 1) }), over(x, func(v, _ num) num { return v * v })-0.25)
		}, 7.08765e-5),
		mgh("penalty II", all(0.5), func(x []num) []num {
			r := []num{x[0] - 0.2, over(x, func(v, j num) num { return (whole(n+1) - j) * v * v }) - 1}
			for i := 1; i < n; i++ {
				r = append(r, sqrt(1e-5)*(exp(x[i]/10)+exp(x[i-1]/10)-exp(whole(i+1)/10)-exp(whole(i)/10)), sqrt(1e-5)*(exp(x[i]/10)-exp(-0.1)))
			}
			return r
		}, 2.93660e-4),
		mgh("variably dimensioned", points(n, func(j float64) float64 { return 1 - j/size }), func(x []num) []num {
			s := over(x, func(v, j num) num { return j * (v - 1) })
			return append(series(n, func(i int, _ num) num { return x[i] - 1 }), s, s*s)
		}, 0),
		// The second value is the local minimum that lies downhill of the start.
		mgh("trigonometric", all(1/size), fitted(n, func(x []num, i int, t num) num {
			return over(x, func(v, _ num) num { return 1 - cos(v) }) + t*(1-cos(x[i])) - sin(x[i])
		}), 0, 2.79506e-5),
		mgh("Brown almost linear", all(0.5), func(x []num) []num {
			product := num(1)
			for _, v := range x {
				product *= v
			}
			return append(series(n-1, func(i int, _ num) num { return x[i] + sum(x) - whole(n+1) }), product-1)
		}, 0, 1),
		mgh("boundary value", arch, fitted(n, func(x []num, i int, t num) num {
			return 2*x[i] - padded(x, i-1) - padded(x, i+1) + h*h*cube(x[i]+t*h+1)/2
		}), 0),
		mgh("integral equation", arch, fitted(n, func(x []num, i int, _ num) num {
			return x[i] + h/2*sum(series(n, func(j int, t num) num {
				return whole(min(i, j)+1) * h * (1 - whole(max(i, j)+1)*h) * cube(x[j]+t*h+1)
			}))
		}), 0),
		mgh("Broyden tridiagonal", all(-1), fitted(n, func(x []num, i int, _ num) num {
			return (3-2*x[i])*x[i] - padded(x, i-1) - 2*padded(x, i+1) + 1
		}), 0),
		mgh("Broyden banded", all(-1), fitted(n, func(x []num, i int, _ num) num {
			band := over(x[max(i-5, 0):min(i+2, n)], func(v, _ num) num { return v * (1 + v) })
			return x[i]*(2+5*x[i]*x[i]) + 1 - band + x[i]*(1+x[i])
		}), 0),
		mgh("linear full rank", all(1), fitted(2*n, func(x []num, i int, _ num) num { return padded(x, i) - 2*sum(x)/m - 1 }), size),
		mgh("linear rank 1", all(1), fitted(2*n, func(x []num, _ int, t num) num {
			return t*over(x, func(v, j num) num { return j * v }) - 1
		}), real(m*(m-1)/(4*m+2))),
		mgh("linear rank 1 with zeros", all(1), fitted(2*n, func(x []num, i int, _ num) num {
			return whole(i%(2*n-1))*over(x[1:n-1], func(v, j num) num { return (j + 1) * v }) - 1
		}), real((m*m+3*m-6)/(4*m-6))),
	}
}

// points returns f(1), …, f(n).
func points(n int, f func(j float64) float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = f(float64(i + 1))
	}
	return x
}

func padded(x []num, i int) num {
	if i < 0 || i >= len(x) {
		return 0
	}
	return x[i]
}

func rosenbrock(x []num) (r []num) {
	for v := range slices.Chunk(x, 2) {
		r = append(r, 10*(v[1]-sq(v[0])), 1-v[0])
	}
	return r
}

func powell(x []num) (r []num) {
	for v := range slices.Chunk(x, 4) {
		r = append(r, v[0]+10*v[1], sqrt(5)*(v[2]-v[3]), sq(v[1]-2*v[2]), sqrt(10)*sq(v[0]-v[3]))
	}
	return r
}

func watson(x []num) []num {
	return append(series(29, func(_ int, t num) num {
		var value, slope num
		for _, c := range slices.Backward(x) {
			value, slope = value*t/29+c, slope*t/29+value
		}
		return slope - value*value - 1
	}), x[0], x[1]-x[0]*x[0]-1)
}

func chebyquad(x []num) []num {
	r := make([]num, len(x))
	for _, v := range x {
		before, now := num(1), 2*v-1
		for i := range r {
			r[i] += now / whole(len(x))
			before, now = now, 2*(2*v-1)*now-before
		}
	}
	for degree := 2; degree <= len(r); degree += 2 {
		r[degree-1] += 1 / whole(degree*degree-1)
	}
	return r
}
