package explain

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/metrics"
	"github.com/descent/descent/train/internal/score"
)

// An Explanation says what drives a model on some rows.
type Explanation struct {
	Rows int `json:"rows"`
	// Importance is the rise in the mean loss when a column is shuffled.
	Importance map[string]metrics.Number `json:"importance"`
	Curves     map[string]Curve          `json:"curves"`
}

// Ranked lists the columns, the most important first.
func (e *Explanation) Ranked() []string {
	return slices.SortedFunc(maps.Keys(e.Importance), func(a, b string) int {
		return cmp.Or(cmp.Compare(e.Importance[b], e.Importance[a]), cmp.Compare(a, b))
	})
}

// A Fold is a model, and rows that it was not trained on.
type Fold struct {
	Model *model.Model
	Held  design.Rows
}

// Explain tries a model on rows, whose Class numbers refer to classes. If there are folds, the
// importances are the mean of theirs.
func Explain(m *model.Model, rows design.Rows, classes []string, folds []Fold) (*Explanation, error) {
	if folds == nil {
		folds = []Fold{{m, rows}}
	}
	e, names, weight := &Explanation{Importance: map[string]metrics.Number{}}, candidates(m), 0.0
	sums := make([]float64, len(names))
	for _, f := range folds {
		x, err := known(f.Model, f.Held, classes)
		if err != nil {
			return nil, err
		}
		if x.Count == 0 || len(f.Model.Classes) == 1 {
			continue
		}
		rise, err := importance(f.Model, x, names, len(folds))
		if err != nil {
			return nil, err
		}
		kernel.Axpy(sums, x.Weight, rise)
		e.Rows, weight = e.Rows+x.Count, weight+x.Weight
	}
	for j, name := range names {
		e.Importance[name] = metrics.Number(sums[j] / weight)
	}
	x, err := known(m, rows, classes)
	if err == nil && x.Count > 0 {
		e.Curves, err = curves(m, x, names)
	}
	return e, err
}

// known leaves out the rows of any class that the model lacks, as they have no loss.
func known(m *model.Model, rows design.Rows, classes []string) (*design.Matrix, error) {
	rows = score.AsClassesOf(m, rows, classes)
	rows.ClassWeight = nil
	for _, target := range rows.ClassTarget {
		rows.ClassWeight = append(rows.ClassWeight, min(target+1, 1))
	}
	return design.New(rows, design.Encoding{}, design.Shape{})
}

// importance returns how much a model's mean loss on a sample of the rows rises when each of the
// named columns is shuffled among them (Breiman 2001). A small table is shuffled several times.
// The work is divided by parts, for a caller who averages so many.
func importance(m *model.Model, x *design.Matrix, names []string, parts int) ([]float64, error) {
	const mostShuffles = 20
	budget := affordable(m) / parts
	p, err := newProbe(m, x, budget, names)
	if err != nil {
		return nil, err
	}
	rise := make([]float64, len(names))
	random, shuffles := rand.New(rand.NewPCG(1, 2)), min(max(budget/p.X.Count, 1), mostShuffles)
	for j, c := range p.columns {
		mean, err := p.changing(c.Name)
		if err != nil {
			return nil, err
		}
		own, shuffled, loss := c.cells(), c.cells(), p.loss(mean)
		for range shuffles {
			random.Shuffle(len(own), func(a, b int) { shuffled[a], shuffled[b] = shuffled[b], shuffled[a] })
			c.set(shuffled)
			rise[j] += (p.loss(mean) - loss) / float64(shuffles)
		}
		c.set(own)
	}
	return rise, x.Rows().Context.Err()
}

func (p *probe) loss(mean meanOf) float64 {
	return mean(1, func(t *design.Tile, z family.Scores, sums []float64) {
		value := t.Scratch()
		p.Model.Loss.Evaluate(value, t.ScratchScores(z.Rows), z, t.Target)
		sums[0] += kernel.Dot(value, t.Weight)
	})[0]
}
