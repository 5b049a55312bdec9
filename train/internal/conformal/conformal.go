// Package conformal finds prediction intervals from a model's errors on rows that it has not seen.
//
// Half of the errors give the intervals their shape: a spread for each row, and quantiles of the
// errors over that spread. The other half widens them until they cover (Romano, Patterson and
// Candès 2019, "Conformalized quantile regression").
package conformal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/sample"
	"github.com/descent/descent/train/internal/score"
)

// A Fitter fits a linear model with a log link to some rows, with the given ridge penalty.
type Fitter func(rows design.Rows, l2 float64) (*model.Model, error)

// fewestToShape is the number of errors below which all are needed for the width.
const fewestToShape = 200

// Interval returns one that covers the share level of rows like unseen, whose scores come from fits to others.
func Interval(unseen score.Rows, level float64, seed uint64, fit Fitter) (*model.Interval, error) {
	unseen, err := unseen.InOwnUnits()
	if err != nil {
		return nil, err
	}
	split, err := design.NewSplit(unseen.X.Rows(), seed)
	if err != nil {
		return nil, err
	}
	even, shaped := newCalibration(unseen, level), newCalibration(unseen, level)
	if held := split.Held(0.5); min(held, split.Rows()-held) < max(fewestToShape/2, int(2/(1-level))) {
		_, err := even.widen(unseen.X.Rows())
		return even.found.Interval, err
	}
	shaping, widening := split.Holdout(0.5)
	if err := shaped.shape(shaping, fit); err != nil {
		return nil, err
	}
	// A shape from few errors, or from a time that has passed, may be worse than none.
	evenCost, errEven := even.widen(widening)
	shapedCost, errShaped := shaped.widen(widening)
	if evenCost < shapedCost {
		return even.found.Interval, errEven
	}
	return shaped.found.Interval, errShaped
}

type calibration struct {
	unseen score.Rows
	found  *model.Model // has only the interval
}

// newCalibration starts with intervals of no width.
func newCalibration(unseen score.Rows, level float64) *calibration {
	return &calibration{unseen, &model.Model{Interval: &model.Interval{
		Level: level, At: []float64{0}, Low: []float64{0}, High: []float64{0},
		LeastSpread: 1, MostSpread: 1, Min: -math.MaxFloat64, Max: math.MaxFloat64,
	}}}
}

// take samples some rows, whose Value is their prediction.
func (c *calibration) take(rows design.Rows) (*sample.Sample, error) {
	const cells, fewest, most = 1 << 19, 1000, 20_000
	scored, err := c.unseen.Under(rows)
	if err != nil {
		return nil, err
	}
	names := scored.Model.Columns()
	s, err := sample.Take(scored.X, min(max(cells/(1+len(names)), fewest), most), names, func(t *design.Tile) []float64 {
		z := scored.Scores(t)
		scored.Predict(z)
		return z.Row(0)
	})
	if err == nil && !kernel.AllFinite(s.Value) {
		err = errors.New("a held-out row's prediction overflows; it is far outside the other rows")
	}
	return s, err
}

// shape fits the spread, and the ends at up to ten predictions.
func (c *calibration) shape(rows design.Rows, fit Fitter) error {
	s, err := c.take(rows)
	if err != nil {
		return err
	}
	if err := c.fitSpread(s, fit); err != nil {
		return err
	}
	spreads, err := c.spreads(s)
	if err != nil {
		return err
	}
	v := c.found.Interval
	if v.Schema != nil { // a new row may lie beyond these
		v.LeastSpread, v.MostSpread = slices.Min(spreads)/2, slices.Max(spreads)*2
	}
	order := indices.UpTo[int](len(s.Value))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Value[a], s.Value[b]) })
	const mostBins, inEachTail = 10, 10
	tail := (1 - v.Level) / 2
	bins := min(max(int(float64(len(order))*tail/inEachTail), 1), mostBins)
	v.At, v.Low, v.High = nil, nil, nil
	for bin := range slices.Chunk(order, (len(order)+bins-1)/bins) {
		at := s.Value[bin[len(bin)/2]]
		if len(v.At) > 0 && at == v.At[len(v.At)-1] {
			continue
		}
		var errs, weights []float64
		for _, i := range bin {
			errs, weights = append(errs, (s.Target[i]-s.Value[i])/spreads[i]), append(weights, s.Weight[i])
		}
		d := distribution.New(errs, weights)
		v.At, v.Low, v.High = append(v.At, at), append(v.Low, d.Quantile(tail)), append(v.High, d.Quantile(1-tail))
	}
	return nil
}

// fitSpread fits the roots of the errors' sizes, on which an outlier has little pull, and squares the result.
func (c *calibration) fitSpread(s *sample.Sample, fit Fitter) error {
	roots := make([]float64, len(s.Value))
	for i, predicted := range s.Value {
		roots[i] = math.Sqrt(math.Abs(s.Target[i] - predicted))
	}
	typical := kernel.Dot(roots, s.Weight) / kernel.Sum(s.Weight)
	if typical == 0 {
		return nil
	}
	kernel.Scale(roots, 1/typical, roots)
	rows, err := s.Rows(roots)
	if err != nil {
		return err
	}
	const priorRows = 20 // a level with fewer than this keeps near the common spread
	m, err := fit(rows, priorRows/float64(len(roots)))
	if err != nil {
		return err
	}
	v := c.found.Interval
	v.Schema, v.Weights = &m.Schema, m.Parameters()
	v.Weights[0] += math.Log(typical)
	kernel.Scale(v.Weights, 2, v.Weights)
	return nil
}

// spreads returns each row's, before it is limited.
func (c *calibration) spreads(s *sample.Sample) ([]float64, error) {
	spread := c.found.SpreadModel()
	if spread == nil {
		return slices.Repeat([]float64{1}, len(s.Value)), nil
	}
	rows, err := s.Rows(s.Target)
	if err != nil {
		return nil, err
	}
	predictions, err := spread.Predict(rows.Context, terms.TableOf(rows))
	if err != nil {
		return nil, err
	}
	return predictions.Values, nil
}

// widen moves the ends out, or in, by the least that covers enough of the rows. It returns the
// total of their interval scores: the width, and a charge for each miss (Winkler 1972).
func (c *calibration) widen(rows design.Rows) (cost float64, err error) {
	s, err := c.take(rows)
	if err != nil {
		return 0, err
	}
	spreads, err := c.spreads(s)
	if err != nil {
		return 0, err
	}
	v, n := c.found.Interval, float64(len(s.Value))
	share := v.Level * (n + 1) / n // as if the new row were the worst of them
	if share > 1+1e-9 {
		return 0, fmt.Errorf("that needs the errors of %.0f rows, and there are %.0f; ask for a lower level", math.Ceil(v.Level/(1-v.Level)-1e-9), n)
	}
	excess := make([]float64, len(s.Value))
	for i, y := range s.Target {
		low, high := v.Around(s.Value[i], spreads[i])
		excess[i] = max(low-y, y-high) / min(max(spreads[i], v.LeastSpread), v.MostSpread)
	}
	more := distribution.New(excess, s.Weight).Quantile(share - 1e-12)
	for k := range v.At {
		middle := (v.Low[k] + v.High[k]) / 2
		v.Low[k], v.High[k] = min(v.Low[k]-more, middle), max(v.High[k]+more, middle)
	}
	for i, y := range s.Target {
		low, high := v.Around(s.Value[i], spreads[i])
		cost += s.Weight[i] * (high - low + 2/(1-v.Level)*max(0, low-y, y-high))
	}
	return cost, nil
}
