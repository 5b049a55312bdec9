package export

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/model"
)

// ErrPackageName is the fault of a name that Go does not allow for a package.
var ErrPackageName = errors.New("cannot name a Go package")

//go:embed golang.tmpl
var goTemplate string

// goFile is what the template is told.
type goFile struct {
	*model.Model
	model.Traits
	Package        string
	Fields         []goField
	Numbers, Texts []goField
	OffsetField    string
	MissingLevel   string
	Dates, Sparse  bool
	Exponential    bool
	Markers        []float64 // of a missing number, if a column has numbers
	Outputs        int
	Later          []goLayer
}

// A goField is a column's field in the input struct.
type goField struct {
	Name, Column string
	Kind         datasets.Kind
}

// A goLayer is a layer after the first.
type goLayer struct{ Number, Previous int }

// Go returns the model as a source file of the named package, which needs only the
// standard library.
func Go(m *model.Model, pkg string) ([]byte, error) {
	if !token.IsIdentifier(pkg) || pkg == "_" {
		return nil, fmt.Errorf("%q %w; give it a name such as model", pkg, ErrPackageName)
	}
	s, err := newSource(m)
	if err != nil {
		return nil, err
	}
	var code bytes.Buffer
	if err := template.Must(template.New("").Parse(goTemplate)).Execute(&code, s.goFile(pkg)); err != nil {
		return nil, err
	}
	formatted, err := format.Source(code.Bytes())
	if err != nil {
		return nil, err
	}
	// The tables are laid out as gofmt would, which would take it seconds for a large model.
	return s.appendTables(formatted), nil
}

func (s source) goFile(pkg string) goFile {
	f := goFile{
		Model: s.Model, Traits: s.traits, Package: pkg, Sparse: len(s.first.Indices) > 0, Exponential: s.exponential(),
		MissingLevel: datasets.Missing,
		Outputs:      len(s.Layers[len(s.Layers)-1].Bias),
	}
	names, markers := namespace{}, match.Numbers(s.Spelling.NA)
	if f.Sparse {
		names.claim("Entries")
	}
	for j, column := range s.Columns() {
		field := goField{names.claim(identifier(column)), column, datasets.Number}
		if j < len(s.Schema.Features) {
			field.Kind = s.Schema.Features[j].Kind
			if field.Kind == datasets.Text {
				f.Texts = append(f.Texts, field)
			} else {
				f.Numbers = append(f.Numbers, field)
			}
		}
		if field.Kind == datasets.Number {
			f.Markers = markers
		}
		if column == s.Offset {
			f.OffsetField = field.Name
		}
		f.Fields, f.Dates = append(f.Fields, field), f.Dates || field.Kind == datasets.Date
	}
	for i := range s.Layers[1:] {
		f.Later = append(f.Later, goLayer{i + 2, i + 1})
	}
	return f
}

// identifier turns a column's name into an exported one: "sold on" into SoldOn.
func identifier(column string) string {
	var name []rune
	for word := range strings.FieldsFuncSeq(column, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		name = append(append(name, unicode.ToUpper(runes[0])), runes[1:]...)
	}
	if len(name) == 0 || !unicode.IsUpper(name[0]) {
		return "X" + string(name)
	}
	return string(name)
}

func (s source) appendTables(out []byte) []byte {
	if centres, weights, gaps := s.numberTables(); centres != nil {
		out = appendFloats(out, "centres", centres)
		out = appendFloats(out, "numberWeights", flatten(weights))
		out = appendFloats(out, "gapEffects", flatten(gaps))
	}
	for j, t := range s.first.Texts {
		out = appendTable(out, fmt.Sprint("levels", j), "string", t.Levels, strconv.AppendQuote)
		out = appendFloats(out, fmt.Sprint("effects", j), flatten(t.Effects))
		// The standard library cannot normalise text, so each level's other form is listed.
		var decomposed []string
		for _, level := range t.Levels {
			if other := norm.NFD.String(level); other != level {
				decomposed = append(decomposed, other, level)
			}
		}
		out = appendTable(out, fmt.Sprint("decomposed", j), "string", decomposed, strconv.AppendQuoteToASCII)
	}
	if len(s.first.Indices) > 0 {
		out = appendTable(out, "indices", "int", s.first.Indices, func(out []byte, v int) []byte { return strconv.AppendInt(out, int64(v), 10) })
		out = appendFloats(out, "entryWeights", flatten(s.first.Sparse))
	}
	for i, layer := range s.Layers {
		if out = appendFloats(out, fmt.Sprint("bias", i+1), layer.Bias); i > 0 {
			out = appendFloats(out, fmt.Sprint("weights", i+1), flatten(layer.Weights))
		}
	}
	return out
}

func appendFloats(out []byte, name string, values []float64) []byte {
	return appendTable(out, name, "float64", values, func(out []byte, v float64) []byte { return strconv.AppendFloat(out, v, 'g', -1, 64) })
}

func appendTable[T int | float64 | string](out []byte, name, element string, values []T, appendValue func([]byte, T) []byte) []byte {
	const lineLength = 96
	out = fmt.Appendf(out, "\nvar %s = [...]%s{", name, element)
	lineStart := -lineLength
	for _, v := range values {
		if len(out)-lineStart < lineLength {
			out = append(out, ' ')
		} else {
			out, lineStart = append(out, "\n\t"...), len(out)
		}
		out = append(appendValue(out, v), ',')
	}
	if len(values) > 0 {
		out = append(out, '\n')
	}
	return append(out, "}\n"...)
}
