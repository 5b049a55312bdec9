package report

import (
	"fmt"
	"slices"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report/internal/draw"
	"github.com/descent/descent/train"
)

const selectionText = "The scores are mixed in the shares with the least loss. In the last line, each row has the shares that other rows chose."

func selectionTitle(s *train.Selection) string {
	return fmt.Sprintf("Models judged on the same %s, in folds", words.Count(s.Metrics.Rows, "row"))
}

// selectionRows say how each rival did, and what share of the model it has.
func selectionRows(s *train.Summary) (rows [][]string) {
	columns := slices.DeleteFunc(metricsFor(s), func(c metric) bool { return !c.of(&s.Selection.Metrics).Known() })
	if at := slices.IndexFunc(columns, func(c metric) bool { return c.name == "log loss" || c.name == "deviance" }); at > 0 {
		columns = slices.Concat(columns[at:at+1], columns[:at]) // it is what decides
	}
	add := func(name, share string, cell func(metric) string) {
		row := []string{name, share}
		for _, c := range columns[:min(3, len(columns))] {
			row = append(row, cell(c))
		}
		rows = append(rows, row)
	}
	of := func(m train.Metrics) func(metric) string { return func(c metric) string { return c.format(c.of(&m)) } }
	add("", "share", func(c metric) string { return c.name })
	for _, r := range s.Selection.Rivals {
		add(r.Kind, fmt.Sprintf("%.0f%%", 100*r.Share), of(r.Metrics))
	}
	add("chosen", "", of(s.Selection.Metrics))
	return rows
}

func (p *page) selection(s *train.Summary) {
	if s.Selection == nil {
		return
	}
	p.Section(selectionTitle(s.Selection))
	p.Table(1, selectionRows(s))
	p.Say(selectionText)
}

func selectionSection(s *train.Summary) draw.Section {
	if s.Selection == nil {
		return draw.Section{}
	}
	return draw.Section{Title: selectionTitle(s.Selection), Text: selectionText, Table: draw.NewTable(1, selectionRows(s))}
}
