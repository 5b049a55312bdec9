package train_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

func modelText(t *testing.T, r *train.Result) string {
	var text bytes.Buffer
	require.NoError(t, r.Model.Write(&text))
	return text.String()
}

// interrupt runs a fit up to an iteration, and returns its checkpoint.
func interrupt(t *testing.T, table *datasets.Table, opts train.Options, iteration int) string {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	opts.Observer = func(p train.Progress) error {
		if p.Iteration == iteration {
			cancel()
		}
		return nil
	}
	r, err := train.Fit(ctx, table, opts)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, train.Interrupted, r.Status)
	return opts.Checkpoint
}

func TestFiveEpochsAndFiveMoreEqualTen(t *testing.T) {
	table := newStudy(1, 300, 3, 3, model.Softmax{}).table(t)
	for i, opts := range []train.Options{
		{Hidden: []int{8}}, {Hidden: []int{8}, L1: train.Fixed(0.01)}, {Hidden: []int{8}, Optimizer: "sgd"}, {Hidden: []int{8}, Optimizer: "lbfgs"},
		{Optimizer: "sgd"}, {Optimizer: "adam", Model: "logistic"}, {Optimizer: "adagrad", Model: "svm"}, {Optimizer: "subgradient"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			opts.Epochs = 10
			want := modelText(t, finish(t, table, opts))

			path := filepath.Join(t.TempDir(), "checkpoint")
			opts.Epochs, opts.Checkpoint = 5, path
			assert.NotEqual(t, want, modelText(t, finish(t, table, opts)))

			opts.Epochs, opts.Resume, opts.Threads = 10, path, 1
			opts.Observer = func(p train.Progress) error {
				assert.Greater(t, p.Iteration, 5)
				return nil
			}
			assert.Equal(t, want, modelText(t, finish(t, table, opts)))
		})
	}
}

func TestAResumedRunEqualsAnUninterruptedOne(t *testing.T) {
	table := newStudy(2, 400, 4, 3, model.Logistic{}).table(t)
	for i, opts := range []train.Options{
		{Hidden: []int{8}, Holdout: 0.2}, {Hidden: []int{8}, Optimizer: "nesterov"},
		{Optimizer: "adam", MaxIter: 30}, {Optimizer: "gd"}, {Optimizer: "lbfgs"}, {Optimizer: "nesterov", L1: train.Fixed(0.01)},
	} {
		whole := finish(t, table, opts)
		for _, iteration := range []int{0, 3, whole.Iterations - 1, whole.Iterations} {
			t.Run(fmt.Sprint(i, " at ", iteration), func(t *testing.T) {
				resumed := opts
				resumed.Resume = interrupt(t, table, opts, iteration)
				r := finish(t, table, resumed)
				assert.Equal(t, whole.Model.Layers, r.Model.Layers)
				assert.Equal(t, whole.Iterations, r.Iterations)
			})
		}
	}
}

// A countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnInterruptionWithinAnEpochLosesOnlyThatEpoch(t *testing.T) {
	table, opts := newStudy(3, 400, 4, 0, model.Squared{}).table(t), train.Options{Hidden: []int{8}, Threads: 1}
	want := modelText(t, finish(t, table, opts))
	for left := 200; left < 230; left += 7 {
		opts.Checkpoint, opts.Resume = filepath.Join(t.TempDir(), "checkpoint"), ""
		_, err := train.Fit(&countdown{context.Background(), left}, table, opts)
		require.Error(t, err)
		opts.Resume = opts.Checkpoint
		assert.Equal(t, want, modelText(t, finish(t, table, opts)))
	}
}

func TestAutoResumesFromItsLastPoint(t *testing.T) {
	table := newStudy(4, 400, 4, 3, model.Logistic{}).table(t)
	for _, opts := range []train.Options{{}, {Model: "svm"}, {L1: train.Fixed(0.01)}} {
		whole := converge(t, table, opts)
		opts.Resume = interrupt(t, table, opts, 2)
		var from float64
		opts.Observer = func(p train.Progress) error {
			if p.Iteration == 0 {
				from = p.F
			}
			return nil
		}
		assert.InEpsilon(t, float64(whole.Objective), float64(converge(t, table, opts).Objective), 1e-8)
		assert.InEpsilon(t, float64(whole.Objective), from, 0.03)
	}
}

func TestAResumedFitWithAKinkReachesTheSameMinimum(t *testing.T) {
	for i, c := range []struct{ target, loss model.Loss }{
		{model.Logistic{}, model.Hinge{}}, {model.Softmax{}, model.Hinge{}}, {model.Squared{}, model.Quantile{Q: 0.3}},
	} {
		table := newStudy(5, 300, 3, 3, c.target).table(t)
		for _, l1 := range []train.Strength{{}, train.Fixed(0.01)} {
			opts := train.Options{Loss: c.loss, L1: l1}
			whole := converge(t, table, opts)
			opts.Resume = interrupt(t, table, opts, 1)
			resumed := converge(t, table, opts)
			assert.InEpsilon(t, float64(whole.Objective), float64(resumed.Objective), 1e-8, i)
			assert.Less(t, float64(resumed.GapBound), 1e-8*float64(whole.Objective), i)
		}
	}
}

func TestACheckpointOfSomethingElseIsRefused(t *testing.T) {
	s, path := newStudy(5, 100, 3, 3, model.Squared{}), filepath.Join(t.TempDir(), "checkpoint")
	finish(t, s.table(t), train.Options{Hidden: []int{4}, Epochs: 5, Checkpoint: path})
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	file := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "other")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return path
	}
	for i, c := range []struct {
		says   string
		change func(*study, *train.Options)
	}{
		{"made with Options.Hidden 4, and this run has Options.Hidden 5", func(_ *study, o *train.Options) { o.Hidden = []int{5} }},
		{"made with no Options.Seed, and this run has Options.Seed 1", func(_ *study, o *train.Options) { o.Seed = 1 }},
		{"this run has Options.L2 0", func(_ *study, o *train.Options) { o.L2 = train.Fixed(0) }},
		{"this run has no Options.Epochs", func(_ *study, o *train.Options) { o.Epochs = 0 }},
		{"it has run 5 iterations", func(_ *study, o *train.Options) { o.Epochs = 4 }},
		{"its target is \"y\"", func(_ *study, o *train.Options) { o.Target = "x0" }},
		{"other feature columns", func(_ *study, o *train.Options) { o.Ignore = []string{"x1"} }},
		{"100 rows, and this table has 3", func(s *study, _ *train.Options) { *s = s.pick([]int{0, 1, 2}) }},
		{"values differ", func(s *study, _ *train.Options) { s.x[2][99] += 1e-9 }},
		{"values differ", func(s *study, _ *train.Options) { s.y[0], s.y[1] = s.y[1], s.y[0] }},
		{"values differ", func(s *study, _ *train.Options) { s.group[7] = "new" }},
		{"damaged or cut off", func(_ *study, o *train.Options) { o.Resume = file(saved[:len(saved)-9]) }},
		{"not a checkpoint", func(_ *study, o *train.Options) { o.Resume = file([]byte("{}")) }},
		{"not a checkpoint of this release", func(_ *study, o *train.Options) { o.Resume = file([]byte("descent checkpoint 1\n")) }},
	} {
		other, opts := s.clone(), train.Options{Hidden: []int{4}, Epochs: 10, Resume: path, Checkpoint: path}
		c.change(&other, &opts)
		_, err := train.Fit(t.Context(), other.table(t), opts)
		assert.ErrorContains(t, err, c.says, i)
	}
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, saved, after)
}

// With more columns than rows, every row can end at its kink, which leaves no residual to go by.
func TestAFitThatStartsAtItsKinksIsProven(t *testing.T) {
	for seed := range uint64(8) {
		for _, loss := range []model.Loss{model.Hinge{}, model.Quantile{Q: 0.5}} {
			table := newStudy(seed, 6, 30, 0, loss).table(t)
			for _, opts := range []train.Options{{L1: train.Fixed(1e-3)}, {L2: train.Fixed(1e-4)}} {
				opts.Loss, opts.Checkpoint = loss, filepath.Join(t.TempDir(), "checkpoint")
				whole := converge(t, table, opts)
				opts.Resume, opts.Checkpoint = opts.Checkpoint, ""
				resumed, err := train.Fit(t.Context(), table, opts)
				if assert.NoError(t, err, "%T, seed %d", loss, seed) {
					assert.InEpsilon(t, float64(whole.Objective), float64(resumed.Objective), 1e-8)
				}
			}
		}
	}
}
