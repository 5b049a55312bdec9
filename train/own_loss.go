package train

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/model"
)

// checkOwnLoss tries a [model.Pointwise] loss on scores and targets like the table's, since a
// wrong slope would otherwise show only as a stalled fit.
func (s *setup) checkOwnLoss() error {
	loss, own := s.loss.(model.Pointwise)
	if !own {
		return nil
	}
	targets, centre, unit := []float64{0, 1}, 0.0, s.unit()
	if !loss.Classifies {
		targets = s.prior
	}
	if s.loss.Traits().Family == "linear" {
		centre = s.prior[0]
	}
	for _, y := range targets {
		last := math.Inf(-1)
		for _, away := range []float64{-2.9, -1.3, -0.31, 0.17, 0.73, 2.3} {
			z, step := centre+away*unit, 1e-5*unit+1e-9*math.Abs(centre)
			value, slope := loss.Func(z, y)
			below, low := loss.Func(z-step, y)
			above, high := loss.Func(z+step, y)
			found, noise := (above-below)/(2*step), 1e-4*math.Abs(slope)+math.Abs(high-low)+1e-14*math.Abs(value)/step
			if math.Abs(found-slope) > noise {
				return optionError{fmt.Errorf("the loss gives the slope %.4g at z = %.4g and y = %.4g, but its values rise by %.4g; return the derivative in z", slope, z, y, found)}
			}
			if slope < last-noise && !s.opts.network() {
				return optionError{errors.New("the loss is not convex, as its slope falls; use it with a network or FitCustom")}
			}
			last = slope
		}
	}
	return nil
}

// checkLoss refuses a loss of the user's own that cannot be trained.
func (o *Options) checkLoss() error {
	if loss, own := o.Loss.(model.Pointwise); own && loss.Func == nil {
		return errors.New("the Pointwise loss needs a Func")
	}
	return nil
}

// checkOwnKink refuses auto for a kink whose form it does not know.
func (s *setup) checkOwnKink() error {
	switch s.loss.(type) {
	case model.Hinge, model.Quantile:
		return nil
	}
	if s.loss.Traits().Kinked && s.opts.auto() && !s.opts.network() {
		return optionError{errors.New("auto has no method for a kinked loss of your own; use the optimizer subgradient, sgd, adam or adagrad")}
	}
	return nil
}
