package source

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
)

// An attribute is a column of an ARFF file, the format of Weka and OpenML.
type attribute struct {
	format.Field
	layout string // of a date that is not ISO
	zero   string // the cell that a sparse row leaves out
}

func (s *File) openARFF(text io.Reader, p *Settings) error {
	lines, line := format.NewScanner(text, chunk.MaxRowBytes), 0
	lines.Split(scanLines)
	r := &records{source: s, size: p.ChunkBytes, scan: func() (record, error) {
		for lines.Scan() {
			line++
			if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 && text[0] != '%' {
				return record{text, line - 1}, nil
			}
		}
		return record{}, scanError(lines, line)
	}}
	attributes, err := readAttributes(r.scan)
	if err != nil {
		return err
	}
	var fields []format.Field
	for _, a := range attributes {
		fields, r.blank = append(fields, a.Field), append(r.blank, a.zero)
	}
	r.respell = func(g *chunk.Grid) error {
		return g.Respell(r.blank, func(row string, cells []string) error { return readInstance(row, attributes, cells) })
	}
	r.takeSample()
	return r.open(fields)
}

// readAttributes reads the lines above the data.
func readAttributes(scan func() (record, error)) (attributes []attribute, err error) {
	for {
		row, err := scan()
		if err == io.EOF {
			return nil, chunk.ErrEmpty
		} else if err != nil {
			return nil, err
		}
		text := string(row.text)
		switch keyword := strings.ToLower(firstWord(text)); {
		case keyword == "@attribute" && len(attributes) == maxRecordNames:
			err = fmt.Errorf("the attributes are more than the limit of %d; write the file as CSV or LIBSVM", len(attributes))
		case keyword == "@attribute":
			var a attribute
			a, err = readAttribute(text[len(keyword):])
			attributes = append(attributes, a)
		case keyword == "@data" && len(attributes) > 0:
			return attributes, nil
		case keyword != "@relation":
			err = fmt.Errorf("%s is not an @attribute, or the @data after them", words.Quote(text))
		}
		if err != nil {
			return nil, &chunk.LineError{Line: row.line, Message: err.Error()}
		}
	}
}

// scanLines is [bufio.ScanLines] for any kind of line end.
func scanLines(text []byte, atEOF bool) (advance int, line []byte, err error) {
	line, rest := chunk.CutLine(text)
	if len(text) == 0 || len(rest) == 0 && !atEOF { // more of the line, or of its end, may follow
		return 0, nil, nil
	}
	return len(text) - len(rest), line, nil
}

// cutValue returns the value that text starts with, which has quotes or else ends at one of some
// signs, and the text from the next sign on.
func cutValue(text, ends string) (value string, quoted bool, rest string) {
	text = strings.TrimLeft(text, " \t")
	if text == "" || text[0] != '\'' && text[0] != '"' {
		end := strings.IndexAny(text, ends)
		if end < 0 {
			end = len(text)
		}
		return strings.TrimSpace(text[:end]), false, strings.TrimLeft(text[end:], " \t")
	}
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return b.String(), true, strings.TrimLeft(text[i+1:], " \t")
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = cmp.Or(map[byte]byte{'n': '\n', 'r': '\r', 't': '\t'}[text[i]], text[i])
		}
		b.WriteByte(c)
	}
	return "", false, text // the quote is not closed
}

func readAttribute(text string) (a attribute, err error) {
	a.Name, _, text = cutValue(text, " \t{")
	kind, _, rest := cutValue(text, " \t[%")
	kind = strings.ToLower(kind)
	switch {
	case strings.HasPrefix(text, "{"):
		first, _, _ := cutValue(text[1:], ",}")
		a.Kind, a.Nominal, a.zero = format.Text, true, format.Quote(first)
	case kind == "numeric", kind == "real", kind == "integer":
		a.Kind, a.zero = format.Number, "0"
	case kind == "string":
		a.Kind = format.Text
	case kind == "date":
		a.Kind = format.Date
		if pattern, _, _ := cutValue(rest, "%"); pattern != "" {
			a.layout, _ = parse.Layout(strings.ReplaceAll(pattern, "'", "")) // the dates must then be ISO
		}
	default:
		err = fmt.Errorf("attribute %s has the type %s, which is not read", words.Quote(a.Name), words.Quote(kind))
	}
	return a, err
}

// readInstance reads a row: all its values, or within braces the index and value of some.
func readInstance(line string, attributes []attribute, cells []string) error {
	text, sparse := strings.CutPrefix(line, "{")
	ends, count := ",\t%", 0
	if sparse {
		ends = ",}"
	}
	for more := !sparse || !strings.HasPrefix(strings.TrimSpace(text), "}"); more; count++ {
		i := count
		if sparse {
			index, _, rest := cutValue(text, " \t")
			n, err := strconv.ParseUint(index, 10, 31)
			i, text = int(n), rest
			if err != nil {
				i = len(cells)
			}
		}
		if i >= len(cells) {
			return fmt.Errorf("%s has a value beyond the %d attributes; the weights of rows are not read", words.Quote(line), len(cells))
		}
		value, quoted, rest := cutValue(text, ends)
		cells[i] = attributes[i].spell(value, quoted)
		text, more = strings.CutPrefix(rest, ",")
		if !more && !sparse && value != "" && rest != "" && rest[0] != '%' {
			more = true // a tab separates too
		}
	}
	rest, closed := strings.CutPrefix(strings.TrimSpace(text), "}")
	rest = strings.TrimSpace(rest)
	if closed != sparse || rest != "" && rest[0] != '%' || !sparse && count < len(cells) {
		return fmt.Errorf("%s is not a row of %d values; is it cut off, or a quote left open?", words.Quote(line), len(cells))
	}
	return nil
}

// spell returns a value as CSV has it.
func (a *attribute) spell(value string, quoted bool) string {
	if value == "?" && !quoted {
		return ""
	}
	if _, length := kernel.ScanDecimal(value, '.'); a.Kind == format.Number && length == len(value) {
		return value
	}
	if t, err := time.Parse(a.layout, value); a.layout != "" && err == nil {
		return string(format.AppendTime(nil, t))
	}
	return format.Quote(value)
}
