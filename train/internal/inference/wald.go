package inference

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/descent/descent/train/internal/metrics"
)

// confidence is the level of the coefficients' intervals.
const confidence = 0.95

// A Table has an entry in each slice for each estimate.
type Table struct{ Errors, P, Low, High []float64 }

// A Test is of several estimates against zero at once.
type Test struct {
	DF        int            `json:"df"`
	Statistic metrics.Number `json:"statistic"`
	P         metrics.Number `json:"p"`
}

// wald tests each estimate against zero, and gives its interval. Its variance is dispersion
// times that listed, and freedom is that of the dispersion, or +Inf if it is known.
func wald(estimates, variances []float64, dispersion, freedom float64) (t Table) {
	reach := criticalValue(freedom)
	for j, estimate := range estimates {
		spread := math.Sqrt(dispersion * variances[j])
		t.Errors, t.P = append(t.Errors, spread), append(t.P, Tail(estimate/spread*estimate/spread, 1, freedom))
		t.Low, t.High = append(t.Low, estimate-reach*spread), append(t.High, estimate+reach*spread)
	}
	return t
}

// Tail returns the chance that df times Fisher's F is over the statistic. With infinite freedom,
// that is χ²'s.
func Tail(statistic float64, df int, freedom float64) float64 {
	switch {
	case math.IsNaN(statistic):
		return statistic
	case math.IsInf(statistic, 1):
		return 0
	case math.IsInf(freedom, 1):
		return mathext.GammaIncRegComp(float64(df)/2, statistic/2)
	}
	return mathext.RegIncBeta(freedom/2, float64(df)/2, freedom/(freedom+statistic))
}

// criticalValue returns the t whose square has a Tail of 1 − confidence.
func criticalValue(freedom float64) float64 {
	if math.IsInf(freedom, 1) {
		return math.Sqrt2 * math.Erfinv(confidence)
	}
	x := mathext.InvRegIncBeta(0.5, freedom/2, confidence)
	return math.Sqrt(freedom * x / (1 - x))
}
