package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train"
)

// mostConfused is the most classes whose confusion matrix is printed.
const mostConfused = 10

// measured names the rows that some metrics are of.
type measured struct {
	rows string
	train.Metrics
}

const crossValidated, heldOut = "cross-validated", "held-out"

type metric struct {
	name   string
	format func(train.Number) string
	of     func(*train.Metrics) train.Number
}

// metricsFor lists the metrics of a model's predictions, the one that suits it best first.
func metricsFor(s *train.Summary) []metric {
	if s.Classes == nil {
		columns := []metric{
			{"RMSE", amount, func(m *train.Metrics) train.Number { return m.RMSE }},
			{"MAE", amount, func(m *train.Metrics) train.Number { return m.MAE }},
			{"R²", share, func(m *train.Metrics) train.Number { return m.R2 }},
			{"deviance", amount, func(m *train.Metrics) train.Number { return m.Deviance }},
		}
		switch loss := lossOf(s); {
		case loss.Traits().Quadratic:
			return columns[:3] // its deviance is the RMSE squared
		case family.Describe(loss).LeadsWithDeviance:
			return slices.Concat(columns[3:], columns[:3])
		}
		return columns
	}
	logLoss := metric{"log loss", share, func(m *train.Metrics) train.Number { return m.LogLoss }}
	if len(s.Classes) > 2 {
		return slices.Insert(decisionMetrics("mean "), 1, logLoss)
	}
	columns := []metric{
		{"AUC", share, func(m *train.Metrics) train.Number { return m.AUC }},
		{"PR AUC", share, func(m *train.Metrics) train.Number { return m.PRAUC }},
		{"top-10% lift", twoPlaces, func(m *train.Metrics) train.Number { return m.Lift }},
		logLoss,
		{"Brier", share, func(m *train.Metrics) train.Number { return m.Brier }},
	}
	if isRare(s) {
		columns[0], columns[1] = columns[1], columns[0]
	}
	return columns
}

func decisionMetrics(mean string) []metric {
	return []metric{
		{"accuracy", share, func(m *train.Metrics) train.Number { return m.Accuracy }},
		{mean + "precision", share, func(m *train.Metrics) train.Number { return m.Precision }},
		{mean + "recall", share, func(m *train.Metrics) train.Number { return m.Recall }},
		{mean + "F1", share, func(m *train.Metrics) train.Number { return m.F1 }},
	}
}

// furtherMetrics lists those of the decisions between two classes, or of intervals.
func furtherMetrics(s *train.Summary) []metric {
	switch {
	case len(s.Classes) == 2:
		return decisionMetrics("")
	case s.Interval == 0:
		return nil
	}
	return []metric{
		{"coverage", share, func(m *train.Metrics) train.Number { return m.Coverage }},
		{"mean width", amount, func(m *train.Metrics) train.Number { return m.Width }},
	}
}

// headlineMetrics puts one of the further metrics among the first four.
func headlineMetrics(s *train.Summary) []metric {
	columns, further := metricsFor(s), furtherMetrics(s)
	if isRare(s) {
		further = further[len(further)-1:]
	}
	return slices.Insert(columns, min(3, len(columns)), further[:min(1, len(further))]...)
}

// metrics adds a row for each set that was measured. The last of them is the fairest
// judge, so it gets the baseline and the confusion matrix.
func (p *page) metrics(r *train.Result, sets []measured) {
	s := &r.Summary
	if len(sets) == 0 {
		return
	}
	fairest := sets[len(sets)-1]
	p.metricTable("Metrics", metricsFor(s), sets)
	if !beatsBaseline(&fairest.Metrics) {
		p.Say(noBetterSentence(fairest))
	}
	p.Say(fmt.Sprintf("The baseline always predicts %s, on the %s rows.", baselineAnswer(r), fairest.rows))
	if fitted := fairest.Transformed; fitted != nil {
		p.Say(fmt.Sprintf("These are in the target's units. For %s, which was fitted, the RMSE is %s and R² is %s.",
			r.Model.Transform.Name(r.Target), amount(fitted.RMSE), share(fitted.R2)))
	}
	p.Say(splitSentences(s, sets)...)
	if len(s.Classes) == 2 {
		p.metricTable("Decisions", furtherMetrics(s), sets)
		p.Say(decisionSentence(r))
		if isRare(s) && s.Threshold == 0 && fairest.Recall < 0.5 && fairest.LogLoss.Known() {
			p.Say("That misses most of them; --threshold f1 tunes it.")
		}
	} else if s.Interval != 0 {
		p.metricTable("Intervals", furtherMetrics(s), sets)
		p.Say(intervalSentences(s, fairest)...)
	}
	p.confusion(fairest)
}

func (p *page) metricTable(title string, columns []metric, sets []measured) {
	p.Section(title)
	p.Table(1, metricRows(columns, sets))
}

// metricRows returns a header, a row for each of the sets and for any spread over folds, and one
// for the last set's baseline.
func metricRows(columns []metric, sets []measured) [][]string {
	known := func(c metric, m measured) bool { return c.of(&m.Metrics).Known() }
	columns = slices.DeleteFunc(columns, func(c metric) bool {
		return !slices.ContainsFunc(sets, func(m measured) bool { return known(c, m) })
	})
	var listed []measured
	for _, m := range sets {
		listed = append(listed, m)
		if m.Spread != nil {
			listed = append(listed, measured{"± over folds", *m.Spread})
		}
	}
	if fairest := sets[len(sets)-1]; fairest.Baseline != nil {
		listed = append(listed, measured{"baseline", *fairest.Baseline})
	}
	listed = slices.DeleteFunc(listed, func(m measured) bool {
		return !slices.ContainsFunc(columns, func(c metric) bool { return known(c, m) })
	})

	header := []string{"", "rows"}
	for _, c := range columns {
		header = append(header, c.name)
	}
	rows := [][]string{header}
	for _, m := range listed {
		row := []string{m.rows, ""}
		if m.Rows > 0 {
			row[1] = words.Integer(m.Rows)
		}
		for _, c := range columns {
			row = append(row, c.format(c.of(&m.Metrics)))
		}
		rows = append(rows, row)
	}
	return rows
}

func baselineAnswer(r *train.Result) string {
	switch {
	case r.BaselineScore != nil && r.Model.Exposure != "":
		return "one rate for each unit of exposure"
	case r.BaselineScore != nil && r.Model.Offset+r.Model.Computed.Name != "":
		return "from one constant and the offset"
	case r.Model.Transform != "":
		return "the constant that fits " + r.Model.Transform.Name(r.Target) + " best"
	case r.Classes != nil:
		return "the commonest class"
	case r.BaselineScore == nil || family.Describe(r.Model.Loss).Likelihood != nil:
		return "the training mean"
	}
	return "the constant with the least training loss"
}

func (p *page) confusion(m measured) {
	classes := len(m.Labels)
	if classes == 0 || classes > mostConfused || len(m.Confusion) != classes {
		return
	}
	rows := [][]string{{`actual \ predicted`}}
	for _, label := range m.Labels {
		rows[0] = append(rows[0], classHeading(label, classes))
	}
	for actual, weights := range m.Confusion {
		row := []string{terminal.Cut(m.Labels[actual], 24)}
		for _, weight := range weights {
			if whole := math.Round(weight); math.Abs(weight-whole) < 1e-6 && whole < 1e9 {
				row = append(row, words.Integer(int(whole)))
			} else {
				row = append(row, words.Significant(weight, 3))
			}
		}
		rows = append(rows, row)
	}
	p.Section("Confusion on the " + m.rows + " rows")
	p.Table(1, rows)
}

// classHeading shortens a label so that a column for each class fits.
func classHeading(label string, classes int) string {
	const tableWidth = 100
	return terminal.Cut(label, max(8, (tableWidth-26)/classes-2))
}
