package train_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

func shares(r *train.Result) map[string]float64 {
	byKind := map[string]float64{}
	for _, rival := range r.Selection.Rivals {
		byKind[rival.Kind] = rival.Share
	}
	return byKind
}

func TestBestPrefersTheModelThatSuits(t *testing.T) {
	straight := finish(t, newStudy(1, 300, 4, 0, model.Squared{}).table(t), train.Options{Model: "best", MaxIter: 15})
	assert.LessOrEqual(t, shares(straight)["mlp"], 0.3)

	table := saddle(400, func(p float64) float64 { return math.Copysign(1, p) }).table(t)
	bent := finish(t, table, train.Options{Model: "best", MaxIter: 40, Holdout: 0.25, Report: true})
	assert.Greater(t, shares(bent)["mlp"], shares(bent)["linear"])
	assert.Less(t, float64(bent.Selection.Rivals[0].Metrics.Accuracy), 0.7)
	assert.Greater(t, float64(bent.Metrics.Holdout.Accuracy), 0.9)
	assert.Equal(t, 300, bent.Selection.Metrics.Rows)

	var file bytes.Buffer
	require.NoError(t, bent.Model.Write(&file))
	loaded, err := model.Read(&file)
	require.NoError(t, err)
	assert.Equal(t, answers(t, bent.Model, table), answers(t, loaded, table))
}

// The blend with the least loss on all the rows can be no worse there than any one rival. The
// reported error is not that one, and so on noise it sometimes is worse.
func TestBestReportsAnErrorThatDidNotChoose(t *testing.T) {
	worse := 0
	for seed := range uint64(6) {
		rng, s := rand.New(rand.NewPCG(seed, 1)), newStudy(1, 60, 3, 0, model.Squared{})
		for i := range s.y {
			s.y[i] = rng.NormFloat64()
		}
		selection := finish(t, s.table(t), train.Options{Model: "best", MaxIter: 20}).Selection
		for _, rival := range selection.Rivals {
			if selection.Metrics.RMSE > rival.Metrics.RMSE*(1+1e-9) {
				worse++
			}
		}
	}
	assert.Positive(t, worse)
}

func TestBestRefusesWhatBelongsToOneModel(t *testing.T) {
	for _, opts := range []train.Options{{Members: 2}, {L2: train.Fixed(1)}, {Optimizer: "gd"}, {Checkpoint: "c"}, {Errors: "robust"}} {
		opts.Model = "best"
		assert.ErrorContains(t, opts.Check(), "several kinds of model")
	}
}

func TestBestHasTheSameBitsOnAnyThreads(t *testing.T) {
	table := saddle(300, price).table(t)
	fit := func(threads int) []model.Member {
		return finish(t, table, train.Options{Model: "best", MaxIter: 10, Threads: threads}).Model.Members()
	}
	assert.Equal(t, fit(1), fit(3))
}

func TestBestLeavesAStraightTargetToTheLinearModel(t *testing.T) {
	for seed := range uint64(4) {
		r := finish(t, newStudy(seed, 300, 3, 0, model.Squared{}).table(t), train.Options{Model: "best", MaxIter: 15})
		assert.Equal(t, 1.0, shares(r)["linear"], "seed %d", seed)
	}
}
