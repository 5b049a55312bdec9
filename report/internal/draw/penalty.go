package draw

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/train"
)

// Penalty draws how a penalty was tuned, if one was.
func Penalty(p *train.Path) []Figure {
	if p == nil {
		return nil
	}
	return []Figure{validationCurve(p), coefficientPaths(p)}
}

func validationCurve(p *train.Path) Figure {
	mean, spread := series{style: "c0", mark: plain}, series{style: "c0", mark: band}
	var below []point
	for i, value := range p.Values {
		if m, se := float64(p.Mean[i]), float64(p.StandardError[i]); p.Mean[i].Known() {
			mean.points = append(mean.points, point{value, m})
			if p.StandardError[i].Known() {
				spread.points, below = append(spread.points, point{value, m + se}), append([]point{{value, m - se}}, below...)
			}
		}
	}
	spread.points = append(spread.points, below...)
	c := pathChart(p, "validation loss", spread, mean)
	c.add(series{style: "c0 large", mark: dots, points: []point{{p.Values[p.Chosen], float64(p.Mean[p.Chosen])}}})
	return c.figure("Validation curve", fmt.Sprintf("The mean over %d folds, with one standard error each side. The dashed line is the choice, %s = %.3g.",
		p.Folds, p.Penalty, p.Values[p.Chosen]))
}

func coefficientPaths(p *train.Path) Figure {
	const mostNamed = 8
	var paths []series
	for i, c := range p.Coefficients {
		s := series{style: "contour", mark: plain}
		if i < mostNamed {
			s.name, s.style = terminal.Cut(c.Name, 30), Colour(i)
			if c.Class != "" {
				s.name += " for " + terminal.Cut(c.Class, 20)
			}
		}
		for j, v := range c.Values {
			s.points = append(s.points, point{p.Values[j], v})
		}
		paths = append(paths, s)
	}
	return pathChart(p, "coefficient", paths...).figure("Penalty path",
		fmt.Sprintf("The most prominent coefficients, those of numeric columns per standard deviation. At the choice, %d are not zero.", p.NonZero[p.Chosen]))
}

// pathChart marks the chosen penalty behind some series.
func pathChart(p *train.Path, title string, all ...series) chart {
	chosen := p.Values[p.Chosen]
	c := chart{x: axis{title: p.Penalty + " (log scale)", scale: log}, y: axis{title: title}}
	c.add(guideLine(point{chosen, math.Inf(-1)}, point{chosen, math.Inf(1)}))
	c.add(all...)
	return c
}
