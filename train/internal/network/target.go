package network

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/score"
)

// A Target is what a network must predict: a loss, and the targets' mean and deviation if they are numbers.
type Target struct {
	Loss            family.Loss
	Mean, Deviation float64
	Prior           []float64 // each class's share, if they are classes
	Unit            float64   // the natural size of a score
}

// Standardize gives the target less its offset a mean of 0 and a deviation of 1, by changing
// the rows too. It does nothing if the fit would depend on the units, as with counts and classes.
func (t *Target) Standardize(rows *design.Rows) (err error) {
	rescaled := family.Describe(t.Loss).Rescaled
	if rescaled == nil {
		return nil
	}
	centre, scale := t.Mean, t.Deviation
	if rows.HasOffset() {
		if centre, scale, err = spreadBeyondOffset(*rows); err != nil {
			return err
		}
	}
	if pieces, robust := family.PiecewiseOf(t.Loss); robust {
		if centre, scale, err = resistOutliers(*rows, pieces, centre, scale); err != nil {
			return err
		}
	}
	rows.TargetCentre, rows.TargetScale = centre, cmp.Or(scale, math.Abs(centre), 1)
	*t = Target{Loss: rescaled(rows.TargetScale), Deviation: 1, Unit: 1}
	return nil
}

func spreadBeyondOffset(rows design.Rows) (mean, deviation float64, err error) {
	bare, err := design.New(rows, design.Encoding{}, design.Shape{})
	var moments [2]float64
	for pass := 0; pass < 2 && err == nil; pass++ { // the second is about the mean
		err = bare.Mean(moments[:], 8, func(t *design.Tile, sums []float64) {
			rest := t.Scratch()
			kernel.Sub(rest, t.Target, t.Offset)
			_, sum, squares, _, _ := kernel.Moments(rest, t.Weight, mean)
			sums[0], sums[1] = sums[0]+sum, sums[1]+squares
		})
		mean += moments[0]
	}
	return mean, math.Sqrt(moments[1]), err
}

// resistOutliers replaces a mean and a deviation that outliers have set, beside which the rest of the
// targets would be lost in a network's noise. The scale is then the span of the middle 80% and the loss's own centre.
func resistOutliers(rows design.Rows, loss family.Piecewise, mean, deviation float64) (centre, scale float64, err error) {
	const sampleRows = 8192
	bare, err := design.New(rows, design.Encoding{}, design.Shape{})
	if err != nil {
		return 0, 0, err
	}
	sample, err := bare.Gather(sampleRows, 1, func(t *design.Tile, columns [][]float64) {
		columns[0] = t.Scratch()
		kernel.Sub(columns[0], t.Target, score.Constant(t, 0, true).Data)
	})
	if err != nil {
		return 0, 0, err
	}
	d := distribution.New(sample.Columns[0], sample.Weight)
	centre = d.Quantile(-loss.Low / (loss.High - loss.Low)) // where the slopes balance
	if scale = max(centre, d.Quantile(0.9)) - min(centre, d.Quantile(0.1)); scale > 0 && scale < deviation {
		return centre, scale, nil
	}
	return mean, deviation, nil
}

// weighted returns the classes' shares in the objective.
func (t Target) weighted(rows design.Rows) []float64 {
	if rows.ClassWeight != nil {
		return slices.Repeat([]float64{1 / float64(len(t.Prior))}, len(t.Prior))
	}
	return t.Prior
}

// constant returns the best scores that ignore the inputs. A standardised target, a margin
// and classes of which none has most rows by far do as well with 0.
func (t Target) constant(x *design.Matrix, outputs int) (scores []float64, err error) {
	scores = make([]float64, outputs)
	switch traits, prior := t.Loss.Traits(), t.weighted(x.Rows()); {
	case traits.Classifies && slices.Max(prior) <= 0.75 && !x.Rows().HasOffset():
	case traits.Probabilistic && outputs > 1:
		kernel.Log(scores, prior)
		kernel.Standardize(scores, scores, kernel.Sum(scores)/float64(outputs), 1)
	case traits.Probabilistic:
		scores[0], err = score.BestConstant(x, t.Loss, prior[1], 1)
	case (traits.LogLink || traits.LogitLink) && family.Asymptote(t.Loss, t.Mean) == 0:
		scores[0], err = score.BestConstant(x, t.Loss, t.Mean, 1)
	}
	return scores, err
}

// worth returns how many rows of even classes say as much as so many of these. Where
// events are rare it is their number that counts, which is about rows·mean²/variance.
func (t Target) worth(rows float64) float64 {
	ratio := 1.0
	switch traits := t.Loss.Traits(); {
	case traits.Classifies:
		ratio = 1/slices.Max(t.Prior) - 1
	case traits.LogitLink && t.Deviation > 0:
		ratio = math.Pow(min(t.Mean, 1-t.Mean)/t.Deviation, 2)
	case traits.LogLink && t.Deviation > 0:
		ratio = math.Pow(t.Mean/t.Deviation, 2)
	}
	return rows * min(1, 2*ratio)
}

// slope returns the usual size of the loss's, up to 1. Under a link it has the target's units, and Adam's ε must shrink with it.
func (t Target) slope() float64 {
	curvature := family.Row([]float64{1})
	if traits := t.Loss.Traits(); (traits.LogLink || traits.LogitLink) && family.Asymptote(t.Loss, t.Mean) == 0 {
		t.Loss.Curvature(curvature, family.Row([]float64{family.Link(t.Loss, t.Mean)}), []float64{t.Mean})
	}
	return min(1, curvature.Data[0])
}
