package family

import (
	"errors"
	"fmt"
	"math"
)

// Pointwise makes a [Loss] of a function that gives a value and a slope. The function must be
// convex in z, as proofs of the gap rest on that, and safe for concurrent use.
type Pointwise struct {
	// Func returns the loss of the score z against the target y, and its derivative in z.
	Func func(z, y float64) (value, slope float64)
	// Link turns a score into a prediction, such as math.Exp. Nil means the score itself.
	Link func(z float64) float64
	// Classifies says that y is 1 if the score speaks for the example's class, and else 0.
	// Several classes are each fitted against the rest, and Link is not used.
	Classifies bool
	// Kinked says that the slope jumps somewhere.
	Kinked bool
}

// Traits implements [Loss].
func (p Pointwise) Traits() Traits {
	t := Traits{Name: "custom", Model: "linear", Classifies: p.Classifies, Kinked: p.Kinked, MaxCurvature: math.Inf(1)}
	if p.Classifies || p.Link != nil {
		t.Model = "custom"
	}
	return t
}

// each visits every score with its example's number and its target.
func (p Pointwise) each(z Scores, y []float64, visit func(k, i int, z, y float64)) {
	for k := range z.Rows {
		for i, score := range z.Row(k) {
			target := y[i]
			if p.Classifies {
				target = indicator(target == classOf(z, k))
			}
			visit(k, i, score, target)
		}
	}
}

// Evaluate implements [Loss].
func (p Pointwise) Evaluate(value []float64, slope, z Scores, y []float64) {
	clear(value)
	p.each(z, y, func(k, i int, z, y float64) {
		v, s := p.Func(z, y)
		value[i] += v
		slope.Row(k)[i] = s
	})
}

// Curvature implements [Loss] by differences of the slope.
func (p Pointwise) Curvature(d, z Scores, y []float64) {
	p.each(z, y, func(k, i int, z, y float64) { d.Row(k)[i] = p.curvature(z, y) })
}

// curvature is never quite zero where the loss slopes, so that Newton's steps stay finite.
func (p Pointwise) curvature(z, y float64) float64 {
	size := naturalSize(z, y, p.Link == nil && !p.Classifies)
	_, below := p.Func(z-1e-6*size, y)
	_, above := p.Func(z+1e-6*size, y)
	return max((above-below)/(2e-6*size), 1e-3*math.Abs(above)/size)
}

// Predict implements [Loss].
func (p Pointwise) Predict(z Scores) {
	if p.Link == nil || p.Classifies {
		return
	}
	for i, score := range z.Row(0) {
		z.Data[i] = p.Link(score)
	}
}

func (p Pointwise) check() error {
	if p.Func == nil {
		return errors.New("the Pointwise loss needs a Func")
	}
	return nil
}

// CheckSlopes tries the function on scores of about the size unit, and on targets with the
// given mean, since a wrong slope would otherwise show only as a stalled fit.
func (p Pointwise) CheckSlopes(mean, unit float64, mustBeConvex bool) error {
	targets, centre := []float64{mean}, 0.0
	if p.Classifies {
		targets = []float64{0, 1}
	} else if p.Link == nil {
		centre = mean
	}
	for _, y := range targets {
		last := math.Inf(-1)
		for _, away := range []float64{-2.9, -1.3, -0.31, 0.17, 0.73, 2.3} {
			z, step := centre+away*unit, 1e-5*unit+1e-9*math.Abs(centre)
			value, slope := p.Func(z, y)
			below, low := p.Func(z-step, y)
			above, high := p.Func(z+step, y)
			found, noise := (above-below)/(2*step), 1e-4*math.Abs(slope)+math.Abs(high-low)+1e-14*math.Abs(value)/step
			if math.Abs(found-slope) > noise {
				return fmt.Errorf("the loss gives the slope %.4g at z = %.4g and y = %.4g, but its values rise by %.4g; return the derivative in z", slope, z, y, found)
			}
			if slope < last-noise && mustBeConvex {
				return errors.New("the loss is not convex, as its slope falls; use it with a network or FitCustom")
			}
			last = slope
		}
	}
	return nil
}
