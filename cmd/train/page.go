package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/train"
)

const (
	// The widths are fixed, so that the output is the same wherever it goes.
	pageWidth  = 80
	tableWidth = 100
	indent     = "  "
)

// A page is lines of text in sections.
type page []string

func (p *page) section(title string) {
	if len(*p) > 0 {
		*p = append(*p, "")
	}
	*p = append(*p, terminal.Wrap(terminal.Clean(title), pageWidth)...)
}

// say adds sentences to the section, each wrapped on its own.
func (p *page) say(sentences ...string) {
	for _, sentence := range sentences {
		p.add(terminal.Wrap(terminal.Clean(sentence), pageWidth-len(indent))...)
	}
}

// add adds lines to the section as they are.
func (p *page) add(lines ...string) {
	for _, line := range lines {
		*p = append(*p, indent+line)
	}
}

// integer writes a count in groups of three digits.
func integer(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return integer(n) + " " + many
}

// unknown stands for a number that is not known.
const unknown = "-"

// significant writes a number to so many digits, with an exponent only if it is far from 1.
func significant(n train.Number, digits int) string {
	v := float64(n)
	switch size := math.Abs(v); {
	case !n.Known():
		return unknown
	case size == 0:
		return "0"
	case size < 1e-4 || size >= 1e9:
		return strconv.FormatFloat(v, 'e', digits-1, 64)
	default:
		return strconv.FormatFloat(v, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)+1e-9))), 64)
	}
}

// share writes a number that is usually between 0 and 1.
func share(n train.Number) string {
	if !(math.Abs(float64(n)) < 1000) {
		return significant(n, 4)
	}
	if text := fmt.Sprintf("%.4f", n); text != "-0.0000" {
		return text
	}
	return "0.0000"
}

// bound writes an upper bound to one digit. It rounds up, so that the text is a bound too.
func bound(n train.Number) string {
	text := fmt.Sprintf("%.0e", n)
	if rounded, _ := strconv.ParseFloat(text, 64); rounded < float64(n) {
		text = fmt.Sprintf("%.0e", rounded+math.Pow(10, math.Floor(math.Log10(rounded)+1e-9)))
	}
	return text
}

func quoted(name string) string { return strconv.Quote(terminal.Cut(name, 60)) }

// listed names the first few of some things.
func listed(names []string, most int) string {
	var words []string
	for _, name := range names[:min(most, len(names))] {
		words = append(words, quoted(name))
	}
	if len(names) > most {
		return strings.Join(words, ", ") + " and " + integer(len(names)-most) + " more"
	}
	return strings.Join(words, ", ")
}

// shellWord quotes a path for a command that the user may paste.
func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t'\"$`&|;<>()*?[]{}!#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
