package terminal

import (
	"fmt"
	"strings"
)

const (
	// PageWidth is fixed, so that the output is the same wherever it goes.
	PageWidth = 80
	indent    = "  "
)

// A Page is lines of text in sections.
type Page []string

// Section begins one, after an empty line.
func (p *Page) Section(title string) {
	if len(*p) > 0 {
		*p = append(*p, "")
	}
	*p = append(*p, Wrap(Clean(title), PageWidth)...)
}

// Say adds sentences to the section, each wrapped on its own.
func (p *Page) Say(sentences ...string) {
	for _, sentence := range sentences {
		p.Add(Wrap(Clean(sentence), PageWidth-len(indent))...)
	}
}

// Add adds lines to the section as they are.
func (p *Page) Add(lines ...string) {
	for _, line := range lines {
		*p = append(*p, indent+line)
	}
}

// Entry adds a term with its explanation beside it.
func (p *Page) Entry(term, explanation string) {
	const termWidth = 24
	if len(term) > termWidth {
		p.Add(term)
		term = ""
	}
	for _, line := range Wrap(explanation, PageWidth-len(indent)-termWidth-1) {
		p.Add(fmt.Sprintf("%-*s %s", termWidth, term, line))
		term = ""
	}
}

// String returns the lines, cleaned and each with its end.
func (p Page) String() string {
	var text strings.Builder
	for _, line := range p {
		text.WriteString(Clean(line) + "\n")
	}
	return text.String()
}
