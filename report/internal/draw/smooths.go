package draw

import (
	"fmt"
	"slices"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/train"
)

// Smooth draws a term's curve with its 95% band, over a dot at each quantile of its variable. Of
// more than two classes it draws the first eight.
func Smooth(s train.Smooth, classes []string) Figure {
	const mostOutputs, errors = 8, 1.96
	curve := s.Curve
	c := chart{x: axis{title: terminal.Cut(curve.Of, 40)}, y: axis{title: "effect on the score"}}
	if curve.Date {
		c.x.scale = days
	}
	lowest := 0.0
	for k, effects := range curve.Effect[:min(len(curve.Effect), mostOutputs)] {
		middle, low, high := series{style: Colour(k), mark: plain}, []point{}, []point{}
		for i, x := range curve.X {
			reach := 0.0
			if curve.Error != nil {
				reach = errors * curve.Error[k][i]
			}
			middle.points, lowest = append(middle.points, point{x, effects[i]}), min(lowest, effects[i]-reach)
			low, high = append(low, point{x, effects[i] - reach}), append(high, point{x, effects[i] + reach})
		}
		slices.Reverse(high)
		if len(curve.Effect) > 1 {
			middle.name = terminal.Cut(classes[k], 20)
		}
		c.add(series{style: Colour(k), mark: band, points: append(low, high...)}, middle)
	}
	spread := series{style: "guide rug", mark: dots}
	for _, x := range curve.Quantiles {
		spread.points = append(spread.points, point{x, lowest})
	}
	c.add(spread)
	return c.figure(terminal.Cut(s.Name, 60), fmt.Sprintf("%.1f effective degrees of freedom.", s.EDF))
}
