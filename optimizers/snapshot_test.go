package optimizers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

func TestResumingRepeatsARunBitForBit(t *testing.T) {
	plain, _ := regression(11, 12, 1)
	sparse, constrained, differenced := plain, plain, opt.Problem{Func: rosenbrock.Func}
	sparse.Prox = opt.L1{Lambda: 0.1}
	constrained.Constraints = []opt.Constraint{opt.Inside{Set: opt.Ball{Radius: 1}}}
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		for _, p := range []opt.Problem{plain, sparse, constrained, differenced} {
			var snapshot []byte
			o := opt.Options{Method: m, Tol: 1e-300, Epochs: 10, Observer: func(r opt.Record) error {
				if r.Iteration <= 5 {
					snapshot = r.Snapshot()
				}
				return nil
			}}
			want, _ := opt.Minimize(t.Context(), p, repeat(12, 0.5), o)
			if want.Status == opt.Failed {
				require.Contains(t, want.Reason, "cannot honor")
				continue
			}
			o.Observer, o.Resume = nil, snapshot
			got, _ := opt.Minimize(t.Context(), p, zeros(12), o)
			assert.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
		}
	})
}

func TestAWrongSnapshotIsRefused(t *testing.T) {
	var snapshot []byte
	solve(t, rosenbrock, zeros(2), opt.Options{Method: opt.LBFGS{}, Observer: func(r opt.Record) error {
		snapshot = r.Snapshot()
		return opt.ErrStop
	}})
	flipped := slices.Clone(snapshot)
	flipped[100] ^= 1
	for _, o := range []opt.Options{
		{Method: opt.LBFGS{}, Resume: snapshot[:len(snapshot)-9]},
		{Method: opt.LBFGS{}, Resume: []byte{}},
		{Method: opt.LBFGS{}, Resume: flipped},
		{Method: opt.LBFGS{Memory: 3}, Resume: snapshot},
		{Method: opt.Adam{}, Resume: snapshot},
	} {
		_, err := opt.Minimize(t.Context(), rosenbrock, zeros(2), o)
		assert.ErrorContains(t, err, "snapshot")
	}
}

func TestAConvergedRunResumesToATighterTolerance(t *testing.T) {
	var snapshot []byte
	o := opt.Options{Method: opt.LBFGS{}, Tol: 1e-2, Observer: func(r opt.Record) error { snapshot = r.Snapshot(); return nil }}
	loose := solve(t, rosenbrock, zeros(2), o)
	o.Resume = snapshot
	assert.Equal(t, loose, solve(t, rosenbrock, zeros(2), o))
	o.Tol = 1e-10
	assert.Less(t, norm(gradientOf(rosenbrock, solve(t, rosenbrock, zeros(2), o).X)), 2e-10)
}

func TestALooseRunResumesToTheDefaultTolerance(t *testing.T) {
	var snapshot []byte
	solve(t, rosenbrock, zeros(2), opt.Options{Tol: 0.1, Observer: func(r opt.Record) error { snapshot = r.Snapshot(); return nil }})
	assert.InDeltaSlice(t, []float64{1, 1}, solve(t, rosenbrock, zeros(2), opt.Options{Resume: snapshot}).X, 1e-7)
}
