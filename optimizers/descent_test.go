package optimizers_test

import (
	"testing"

	"github.com/descent/descent/optimizers"
	"github.com/stretchr/testify/require"
)

func TestRosenbrock(t *testing.T) {
	p := optimizers.Problem{
		Func: func(x []float64) float64 { return 100*(x[1]-x[0]*x[0])*(x[1]-x[0]*x[0]) + (1-x[0])*(1-x[0]) },
		Grad: func(g, x []float64) {
			g[0], g[1] = -400*x[0]*(x[1]-x[0]*x[0])-2*(1-x[0]), 200*(x[1]-x[0]*x[0])
		},
	}
	for _, m := range []optimizers.Method{nil, optimizers.GradientDescent{}, optimizers.GradientDescent{Search: optimizers.BarzilaiBorwein{}}, optimizers.GradientDescent{Search: optimizers.InverseSmoothness{}}} {
		res, err := optimizers.Minimize(t.Context(), p, []float64{-1.2, 1}, optimizers.Options{Method: m, MaxIter: 1e6})
		t.Log(res)
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{1, 1}, res.X, 1e-6)
	}
}
