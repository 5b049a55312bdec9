// Package draw lays out a fit or a comparison as one HTML page, with inline SVG, no
// scripts and no use of the network.
package draw

import (
	"bytes"
	_ "embed"
	"html/template"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed style.css
	style string
)

// A Page is a whole report. Every string in it is shown as text.
type Page struct {
	Title, Subtitle string
	// Warnings say what went wrong or may mislead, and Verdict what came of the work.
	Warnings []Warning
	Verdict  string
	Facts    []Fact
	Sections []Section
	Command  string
}

// A Warning is a sentence after a word or two.
type Warning struct{ Tag, Text string }

// A Fact is a headline figure, and what to hold it against.
type Fact struct {
	Value, Name string
	Beside      []string
}

// A Section is a heading, and whatever it has of sentences, a table, figures and a list.
type Section struct {
	Title   string
	Text    string
	Class   string // of its figures
	Table   *Table
	Figures []Figure
	List    []string
}

// A Figure is a chart or a table, with its words.
type Figure struct {
	Title, Caption string
	SVG            template.HTML
	Table          *Table
	Legend         []Key
}

// A Key is an entry in a legend.
type Key struct{ Name, Style string }

// A Table has a heading for each column. All but the first Left columns hold numbers.
type Table struct {
	Class string
	Left  int
	Head  []Cell
	Rows  [][]Cell
}

// NewTable returns a table of texts, whose first row has the headings.
func NewTable(left int, rows [][]string) *Table {
	t := &Table{Left: left, Head: Cells(rows[0]...)}
	for _, row := range rows[1:] {
		t.Rows = append(t.Rows, Cells(row...))
	}
	return t
}

// A Cell holds text, after a swatch if it has that style, or a small drawing.
type Cell struct {
	Text, Swatch string
	Class, Hint  string
	SVG          template.HTML
}

// Cells returns a cell for each text.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// HTML returns the page's file.
func (p *Page) HTML() ([]byte, error) {
	functions := template.FuncMap{"style": func() template.CSS { return template.CSS(style) }}
	var out bytes.Buffer
	err := template.Must(template.New("").Funcs(functions).Parse(pageTemplate)).Execute(&out, p)
	return out.Bytes(), err
}
