package train_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

var must = G.Must

// customTable has y = 1 + 2a − b + noise, with some weights of zero where ln p fails.
func customTable(t *testing.T, rows int) *datasets.Table {
	rng := rand.New(rand.NewPCG(7, 7))
	var a, b, p, y, w, count []float64
	var kind []string
	for i := range rows {
		a, b, p, w = append(a, rng.NormFloat64()), append(b, rng.NormFloat64()), append(p, 0.5+rng.Float64()), append(w, float64(1+i%3))
		y, kind = append(y, 1+2*a[i]-b[i]+0.3*rng.NormFloat64()), append(kind, fmt.Sprint("k", int(min(2, math.Abs(a[i]+rng.NormFloat64())))))
		count = append(count, math.Floor(math.Exp(a[i]/2)*rng.ExpFloat64()))
		if i%10 == 0 || i >= 2048 && i < 4096 {
			p[i], w[i] = -1, 0
		}
	}
	table, err := datasets.FromColumns(datasets.Numbers("a", a), datasets.Numbers("b", b), datasets.Numbers("p", p),
		datasets.Numbers("w", w), datasets.Texts("kind", kind), datasets.Numbers("count", count), datasets.Numbers("y", y))
	require.NoError(t, err)
	return table
}

func plane(b *model.Builder) *G.Node {
	return must(G.Add(must(G.Mul(b.Features(), b.Vector("slopes", make([]float64, b.Inputs())...))), b.Scalar("bias", 0)))
}

func halfSquare(b *model.Builder, z *G.Node) *G.Node {
	return must(G.Mul(must(G.Square(must(G.Sub(z, b.Target())))), G.NewConstant(0.5)))
}

func TestCustomModelTrainsWithEveryOptimizer(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 300)
	opts := train.Options{Target: "y", Features: []string{"a", "b", "kind"}, Weights: "w", L2: train.Fixed(0.1)}
	want, err := train.Fit(ctx, table, opts)
	require.NoError(t, err)
	opts.PenaltyFactors = map[string]float64{"bias": 0}
	for _, opts.Optimizer = range []string{"auto", "gd", "backtracking", "nesterov", "lbfgs", "newton", "subgradient", "sgd", "adam", "adagrad"} {
		fit, err := train.FitCustom(ctx, table, func(b *model.Builder) *G.Node { return halfSquare(b, plane(b)) }, opts)
		require.NoError(t, err, opts.Optimizer)
		accuracy := map[train.Status]float64{train.Converged: 1e-10, train.Completed: 1e-3}[fit.Status]
		assert.InEpsilon(t, float64(want.Objective), float64(fit.Objective), accuracy, opts.Optimizer)
	}
}

func TestCustomScoresTakeAnyLoss(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 300)
	opts := train.Options{Target: "kind", Features: []string{"a", "b"}, Loss: model.Softmax{}, L1: train.Fixed(0.01)}
	want, err := train.Fit(ctx, table, opts)
	require.NoError(t, err)
	opts.PenaltyFactors = map[string]float64{"bias": 0}
	fit, err := train.FitCustom(ctx, table, func(b *model.Builder) *G.Node {
		z := must(G.Mul(b.Features(), b.Matrix("w", [][]float64{{0, 0, 0}, {0, 0, 0}})))
		return must(G.BroadcastAdd(z, b.Vector("bias", 0, 0, 0), nil, []byte{0}))
	}, opts)
	require.NoError(t, err)
	assert.InEpsilon(t, float64(want.Objective), float64(fit.Objective), 1e-9)
	assert.Equal(t, want.Classes, fit.Classes)
}

// The best c for Σ w·(ln p − c)² is the weighted mean, whatever lies in short tiles and weightless rows.
func TestUnsupervisedRiskIgnoresPadding(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 4500)
	column := func(name string) train.Expression { return func(b *model.Builder) *G.Node { return b.Column(name) } }
	risk := func(b *model.Builder) *G.Node {
		return must(G.Square(must(G.Sub(must(G.Log(b.Column("p"))), b.Scalar("c", 1)))))
	}
	opts := train.Options{Weights: "w", Features: []string{"p", "w"}, Threads: 1}
	fit, err := train.FitCustom(ctx, table, risk, opts)
	require.NoError(t, err)
	p, err := fit.Apply(ctx, table, column("p"))
	require.NoError(t, err)
	w, err := fit.Apply(ctx, table, column("w"))
	require.NoError(t, err)
	var sum, total float64
	for i := range p {
		if w[i][0] > 0 {
			sum, total = sum+w[i][0]*math.Log(p[i][0]), total+w[i][0]
		}
	}
	assert.InDelta(t, sum/total, fit.Parameters["c"][0], 1e-9)

	opts.Threads = 3
	again, err := train.FitCustom(ctx, table, risk, opts)
	require.NoError(t, err)
	assert.Equal(t, fit.Parameters, again.Parameters)

	_, err = fit.Apply(ctx, table, plane)
	assert.ErrorContains(t, err, `no parameter "slopes"`)
}

// These go wrong on Gorgonia's own machine, which overwrites operands and shares memory.
func TestCustomModelsSurviveReshapesAndSlices(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 100)
	opts := train.Options{Target: "y", Features: []string{"a", "b"}, NoStandardize: true, Loss: model.Squared{}}
	want, err := train.FitCustom(ctx, table, plane, opts)
	require.NoError(t, err)
	slopes := map[string]func(b *model.Builder) *G.Node{
		"reshape": func(b *model.Builder) *G.Node {
			return must(G.Mul(must(G.Reshape(b.Matrix("w", [][]float64{{0}, {0}}), tensor.Shape{2})), G.NewConstant(3.0)))
		},
		"column": func(b *model.Builder) *G.Node {
			return must(G.Slice(b.Matrix("w", [][]float64{{5, 0}, {5, 0}}), nil, G.S(1)))
		},
		"transpose": func(b *model.Builder) *G.Node {
			return must(G.Mul(must(G.Transpose(b.Matrix("w", [][]float64{{0, 0}, {0, 0}, {0, 0}}))), b.Constant([]float64{1, 2, 3})))
		},
		"one column": func(b *model.Builder) *G.Node { return b.Matrix("w", [][]float64{{0}, {0}}) },
		"kink": func(b *model.Builder) *G.Node {
			return must(G.Sub(must(G.Rectify(b.Vector("w", 0, 0))), b.Vector("v", 0, 0)))
		},
	}
	for name, slope := range slopes {
		fit, err := train.FitCustom(ctx, table, func(b *model.Builder) *G.Node {
			return must(G.Add(must(G.Mul(b.Features(), slope(b))), must(G.Add(b.Constant(make([]float64, b.Features().Shape()[0])), b.Scalar("bias", 0)))))
		}, opts)
		require.NoError(t, err, name)
		assert.InEpsilon(t, float64(want.Objective), float64(fit.Objective), 1e-9, name)
	}
}

func TestCustomModelsAreGuarded(t *testing.T) {
	type node = *G.Node
	wide := func(b *model.Builder) node {
		return must(G.Mul(b.Features(), b.Matrix("w", [][]float64{{1, 2}, {3, 4}})))
	}
	times := func(b *model.Builder, v node) node { return must(G.Add(plane(b), must(G.Mul(b.Features(), v)))) }
	for _, c := range []struct {
		want  string
		build train.Expression
	}{
		{"SoftMax or LogSoftMax", func(b *model.Builder) node { return must(G.Sum(must(G.SoftMax(wide(b))), 1)) }},
		{"SoftMax or LogSoftMax", func(b *model.Builder) node { return must(G.Sum(must(G.LogSoftMax(wide(b))), 1)) }},
		{"maximum inside the logarithm", func(b *model.Builder) node {
			return must(G.Add(plane(b), must(G.LogSumExp(b.Vector("v", 1, 2), 0))))
		}},
		{"Softplus", func(b *model.Builder) node {
			return must(G.Log(must(G.Add(G.NewConstant(1.0), must(G.Exp(must(G.Add(b.Column("a"), b.Scalar("c", 800)))))))))
		}},
		{`"ln" gives NaN for table:1`, func(b *model.Builder) node { return must(G.Mul(b.Scalar("c", 1), must(G.Log(b.Column("p"))))) }},
		{"gradient is not finite", func(b *model.Builder) node { return must(G.Mul(must(G.Sqrt(b.Scalar("c", 0))), b.Column("a"))) }},
		{"did not make", func(b *model.Builder) node {
			return times(b, G.NewVector(b.Features().Graph(), G.Float64, G.WithShape(2), G.WithInit(G.Ones())))
		}},
		{"the Builder's Constant", func(b *model.Builder) node {
			return times(b, G.NewConstant(tensor.New(tensor.WithBacking([]float64{1, 2}))))
		}},
		{"float", func(b *model.Builder) node { return must(G.Mul(plane(b), G.NewConstant(float32(2)))) }},
		{"calls Grad", func(b *model.Builder) node {
			c := b.Scalar("c", 1)
			z := must(G.Mul(c, b.Column("a")))
			_, err := G.Grad(must(G.Sum(z)), c)
			assert.NoError(t, err)
			return z
		}},
		{`"idle" does not affect`, func(b *model.Builder) node { b.Scalar("idle", 1); return plane(b) }},
		{`two parameters named "bias"`, func(b *model.Builder) node { b.Scalar("bias", 1); return plane(b) }},
		{"finite starting values", func(b *model.Builder) node { return b.Scalar("c", math.NaN()) }},
		{"no parameters", func(b *model.Builder) node { return b.Column("a") }},
		{"no node", func(*model.Builder) node { return nil }},
		{"leave the sum over rows", func(b *model.Builder) node { return must(G.Mean(plane(b))) }},
		{"1 number for each row, not 2", wide},
		{"depends on the other rows", func(b *model.Builder) node {
			return must(G.Mul(b.Scalar("c", 1), must(G.Sub(b.Column("a"), must(G.Mean(b.Column("a")))))))
		}},
		{"random numbers", func(b *model.Builder) node { return must(G.Dropout(plane(b), 0.5)) }},
		{"Incompatible shapes", func(b *model.Builder) node { return times(b, b.Vector("v", 1, 2, 3)) }},
		{"check that the shapes", func(b *model.Builder) node {
			return must(G.Add(plane(b), must(G.Sum(must(G.Mul(b.Features(), b.Column("a")))))))
		}},
		{"not a numeric feature", func(b *model.Builder) node { return b.Column("kind") }},
		{"there is no target", func(b *model.Builder) node { return halfSquare(b, plane(b)) }},
	} {
		fit, err := train.FitCustom(context.Background(), customTable(t, 40), c.build, train.Options{Features: []string{"a", "p"}})
		assert.Nil(t, fit, c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestWrongSlopesAreCaught(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 100)
	opts := train.Options{Target: "y", Features: []string{"a", "b"}}
	opts.Loss = model.Pointwise{Func: func(z, y float64) (float64, float64) { return (z - y) * (z - y), z - y }}
	_, err := train.FitCustom(ctx, table, plane, opts)
	assert.ErrorContains(t, err, `the gradient of "slopes" fails its check`)
	_, err = train.Fit(ctx, table, opts)
	assert.ErrorContains(t, err, "return the derivative in z")

	opts.Loss = model.Pointwise{Func: func(z, y float64) (float64, float64) { r := z - y; return math.Log1p(r * r), 2 * r / (1 + r*r) }}
	_, err = train.Fit(ctx, table, opts)
	assert.ErrorContains(t, err, "not convex")
	_, err = train.FitCustom(ctx, table, plane, opts)
	assert.NoError(t, err)

	opts.Loss = model.Pointwise{Kinked: true, Func: func(z, y float64) (float64, float64) { return math.Abs(z - y), math.Copysign(1, z-y) }}
	_, err = train.Fit(ctx, table, opts)
	assert.ErrorContains(t, err, "use the optimizer subgradient")
	opts.Optimizer = "subgradient"
	got, err := train.Fit(ctx, table, opts)
	require.NoError(t, err)
	opts.Optimizer, opts.Loss = "", model.Quantile{Q: 0.5}
	want, err := train.Fit(ctx, table, opts)
	require.NoError(t, err)
	assert.InEpsilon(t, 2*float64(want.Objective), float64(got.Objective), 1e-2)
}

func TestPointwiseLossesMatchBuiltInOnes(t *testing.T) {
	ctx, table := context.Background(), customTable(t, 300)
	for _, c := range []struct {
		target  string
		builtIn model.Loss
		own     model.Pointwise
	}{
		{"y", model.Squared{}, model.Pointwise{Func: func(z, y float64) (float64, float64) { return (z - y) * (z - y) / 2, z - y }}},
		{"y", model.Huber{Delta: 0.05}, model.Pointwise{Func: func(z, y float64) (float64, float64) {
			s := min(max(z-y, -0.05), 0.05)
			return s * (z - y - s/2), s
		}}},
		{"count", model.Poisson{}, model.Pointwise{Link: math.Exp, Func: func(z, y float64) (float64, float64) { return math.Exp(z) - y*z, math.Exp(z) - y }}},
		{"kind", model.SquaredHinge{}, model.Pointwise{Classifies: true, Func: func(z, y float64) (float64, float64) {
			short := max(0, 1-(2*y-1)*z)
			return short * short, -2 * (2*y - 1) * short
		}}},
	} {
		for _, opts := range []train.Options{{}, {L1: train.Fixed(0.01)}, {MaxIter: 1}} {
			opts.Target, opts.Features, opts.Loss = c.target, []string{"a", "b"}, c.own
			got, _ := train.Fit(ctx, table, opts)
			require.NotNil(t, got)
			stopped := opts.MaxIter > 0
			opts.Loss, opts.MaxIter = c.builtIn, 0
			want, err := train.Fit(ctx, table, opts)
			require.NoError(t, err)
			assert.False(t, got.GapBound < got.Objective-want.Objective-1e-15, "%T understates the gap", c.builtIn)
			if !stopped {
				assert.Equal(t, train.Converged, got.Status, "%T: %s", c.builtIn, got.Reason)
				assert.InDeltaSlice(t, want.Model.Parameters(), got.Model.Parameters(), 1e-5, "%T", c.builtIn)
			}
		}
		network, err := train.Fit(ctx, table, train.Options{Target: c.target, Features: []string{"a", "b"}, Loss: c.own, Hidden: []int{8}, Epochs: 200, L2: train.Fixed(0)})
		require.NoError(t, err)
		linear, err := train.Fit(ctx, table, train.Options{Target: c.target, Features: []string{"a", "b"}, Loss: c.builtIn})
		require.NoError(t, err)
		assert.Less(t, network.Objective, 1.2*linear.Objective, "%T", c.builtIn)
	}
}
