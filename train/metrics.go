package train

import (
	"encoding/json"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// Metrics says how well a model predicts some rows, counting each by its weight. Rows
// is zero where nothing was measured. Only the half that suits the model is filled in.
type Metrics struct {
	Rows int `json:"rows"`
	Regression
	Classification
	// Baseline holds the same for always predicting the training mean or the commonest class.
	Baseline *Metrics `json:"baseline,omitempty"`
}

// MarshalJSON writes the half that is filled in.
func (m Metrics) MarshalJSON() ([]byte, error) {
	filled := struct {
		Rows int `json:"rows,omitempty"`
		*Regression
		*Classification
		Baseline *Metrics `json:"baseline,omitempty"`
	}{Rows: m.Rows, Baseline: m.Baseline}
	switch {
	case m.Rows == 0:
	case m.Classes > 0:
		filled.Classification = &m.Classification
	default:
		filled.Regression = &m.Regression
	}
	return json.Marshal(filled)
}

// A scorer turns a model's scores into sums over rows, and those into metrics.
type scorer interface {
	size() int
	add(t *design.Tile, z model.Scores, sums []float64)
	// metrics takes the sums divided by the total weight.
	metrics(means []float64, weight float64) (fitted, baseline Metrics)
}

// A tally pools the predictions of one or more models, each on its own rows.
type tally struct {
	scorer     scorer
	sums       []float64
	weight     float64
	rows       int
	mismatches []design.Mismatch

	// Scores of different models cannot be ranked together, so the AUC is their mean.
	auc, aucWeight float64
}

// add scores a model on rows, whose Class numbers refer to classes.
func (t *tally) add(r *Result, rows design.Rows, classes []string) error {
	m, architecture := r.Model, architectureOf(r.Model)
	if classes == nil {
		t.scorer = newRegressionScorer(m.Loss, r.Prior[0], t.scorer)
	} else {
		t.scorer, rows.ClassTarget = newClassScorer(m, r.Prior, rows.Class, classes)
	}
	x, err := design.New(rows, &m.Schema, design.Shape{Intercept: true, TileRows: architecture.TileRows()})
	if err != nil {
		return err
	}
	var ranks *ranking
	if len(classes) == 2 && len(m.Classes) == 2 {
		if ranks, err = newRanking(x, m); err != nil {
			return err
		}
	}

	size := t.scorer.size()
	means := make([]float64, size+ranks.size())
	err = graph.Scores(x, architecture.Scores, m.Parameters(), means, func(tile *design.Tile, z model.Scores, sums []float64) {
		ranks.add(tile, z, sums[size:])
		t.scorer.add(tile, z, sums[:size])
	})
	if err == nil {
		err = ranks.pool(rows.Ranks)
	}
	if err != nil {
		return err
	}
	if t.sums == nil {
		t.sums = make([]float64, size)
	}
	kernel.Axpy(t.sums, x.Weight, means[:size])
	t.weight, t.rows = t.weight+x.Weight, t.rows+x.Count
	if auc := ranks.auc(means[size:]); auc.Known() {
		t.auc, t.aucWeight = t.auc+x.Weight*float64(auc), t.aucWeight+x.Weight
	}
	t.mismatches, err = x.Mismatches()
	return err
}

func (t *tally) metrics() Metrics {
	means := make([]float64, len(t.sums))
	for i, sum := range t.sums {
		means[i] = sum / t.weight
	}
	fitted, baseline := t.scorer.metrics(means, t.weight)
	if fitted.Classes > 0 {
		fitted.AUC, baseline.AUC = Number(t.auc/t.aucWeight), Number(t.aucWeight/t.aucWeight/2)
	}
	fitted.Rows, baseline.Rows = t.rows, t.rows
	fitted.Baseline = &baseline
	return fitted
}

// weighted returns Σ weight·value over the rows that have weight. It may clear the others' values.
func weighted(value, weight []float64) float64 {
	design.ClearWeightless(value, weight)
	return kernel.Dot(value, weight)
}

func oneRow(values []float64) model.Scores {
	return model.Scores{Data: values, Rows: 1, Cols: len(values), Stride: len(values)}
}
