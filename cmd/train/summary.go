package main

import (
	"fmt"

	"github.com/descent/descent/train"
)

type measured struct {
	name string
	train.Metrics
}

func summary(r *train.Result) []string {
	lines := append([]string{r.Kind + " model of " + r.Target, r.Reason}, r.Choices...)
	return append(lines, metricLines(&r.Summary, []measured{{"training", r.Metrics.Train}, {"held out", r.Metrics.Holdout}})...)
}

func metricLines(s *train.Summary, sets []measured) (lines []string) {
	for _, m := range sets {
		if m.Rows > 0 && s.Classes != nil {
			lines = append(lines, fmt.Sprintf("%s accuracy %.4f", m.name, m.Accuracy))
		} else if m.Rows > 0 {
			lines = append(lines, fmt.Sprintf("%s RMSE %.4g", m.name, m.RMSE))
		}
	}
	return lines
}
