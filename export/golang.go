package export

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/predict"
	"github.com/descent/descent/terms"
)

// ErrPackageName is the fault of a name that Go does not allow for a package.
var ErrPackageName = errors.New("cannot name a Go package")

//go:embed *.tmpl
var goTemplates embed.FS

// goFile is what the template is told.
type goFile struct {
	*predict.Model
	family.Traits
	Package       string
	Fields        []goField
	Members       []goMember
	OffsetCell    string
	Bases         []basisTable
	Categories    []terms.Lookup // that the members' lookups and bases find levels in
	Vocabularies  []terms.Words
	DateParts     bool
	DateSlack     float64
	NoText        []string // the cells that have no words
	MissingLevel  string
	Dates, Sparse bool
	Markers       []float64 // of a missing number, if a column has numbers
	Outputs       int
}

// A goField is a column's field in the input struct.
type goField struct {
	Name, Column string
	Kind         datasets.Kind
}

// A goMember is one function that gives scores. Its name, and those of its tables, end in the Suffix.
type goMember struct {
	member
	Suffix string
	// These are Go: each slope's number, each lookup's row, each tensor's places, and each free text's cell and vocabulary.
	Numbers, Lookups, Tensors, Prose []string
	Sparse                           bool
	Later                            []goLayer
}

// Activated returns the Go for the activation of z.
func (m goMember) Activated() string {
	return map[predict.Activation]string{
		predict.ReLU: "math.Max(z, 0)", predict.Tanh: "math.Tanh(z)", predict.Sigmoid: "1/(1+math.Exp(-z))", predict.SiLU: "z/(1+math.Exp(-z))",
	}[m.Activation]
}

// A goLayer is a layer after the first.
type goLayer struct{ Number, Previous int }

// Go returns the model as a source file of the named package, which needs only the
// standard library.
func Go(m *predict.Model, pkg string) ([]byte, error) {
	if !token.IsIdentifier(pkg) || pkg == "_" {
		return nil, fmt.Errorf("%q %w; give it a name such as model", pkg, ErrPackageName)
	}
	s, err := newSource(m)
	if err != nil {
		return nil, err
	}
	var code bytes.Buffer
	f := s.goFile(pkg)
	if err := template.Must(template.ParseFS(goTemplates, "golang.tmpl", "golang_terms.tmpl")).Execute(&code, f); err != nil {
		return nil, err
	}
	formatted, err := format.Source(code.Bytes())
	if err != nil {
		return nil, err
	}
	// The tables are laid out as gofmt would, which would take it seconds for a large model.
	out := formatted
	for _, m := range f.Members {
		out = m.appendTables(out)
	}
	out = f.appendBases(f.appendSpellings(out))
	if s.spread != nil {
		return appendSpread(out, s.spread.Model)
	}
	return out, nil
}

func (s source) goFile(pkg string) goFile {
	f := goFile{
		Model: s.Model, Traits: s.traits, Package: pkg,
		MissingLevel: datasets.Missing, DateSlack: terms.DateSlack,
		NoText:  slices.Compact(slices.Sorted(slices.Values(append([]string{datasets.Missing}, s.Spelling.NA...)))),
		Outputs: len(s.Layers[len(s.Layers)-1].Bias),
	}
	names, cells := namespace{}, map[string]string{} // the Go that gives each column's cell
	if f.Sparse = slices.ContainsFunc(s.members, func(m member) bool { return len(m.first.Indices) > 0 }); f.Sparse {
		names.claim("Entries")
	}
	for _, column := range s.Columns() {
		field := goField{names.claim(identifier(column)), column, s.kinds[column]}
		f.Fields, cells[column] = append(f.Fields, field), "in."+field.Name
		switch {
		case field.Kind == datasets.Date:
			f.Dates, cells[column] = true, "days("+cells[column]+")"
		case field.Kind == datasets.Number && s.markers != nil:
			f.Markers, cells[column] = s.markers, "unmarked("+cells[column]+")"
		}
	}
	if f.OffsetCell = cells[s.Offset]; s.Exposure != "" {
		f.OffsetCell = strings.TrimPrefix(f.OffsetCell+" + math.Log("+cells[s.Exposure]+")", " + ")
	}
	if s.Computed.Name != "" {
		f.OffsetCell = strings.TrimPrefix(f.OffsetCell+" + "+f.expression(s.Computed.Of, cells), " + ")
	}
	for _, m := range s.members {
		f.addMember(m, cells)
	}
	return f
}

func (f *goFile) addMember(m member, cells map[string]string) {
	g := goMember{member: m, Sparse: len(m.first.Indices) > 0}
	if len(f.Members) > 0 {
		g.Suffix = fmt.Sprint("Of", len(f.Members)+1)
	}
	for _, slope := range m.first.Slopes {
		g.Numbers = append(g.Numbers, f.expression(slope.Of, cells))
	}
	for _, lookup := range m.first.Lookups {
		g.Lookups = append(g.Lookups, f.level(lookup, cells))
	}
	for _, tensor := range m.first.Tensors {
		g.Tensors = append(g.Tensors, f.places(tensor, cells))
	}
	for _, text := range m.first.Texts {
		j := placeIn(&f.Vocabularies, text.Words, func(w terms.Words) bool { return slices.Equal(w.Vocabulary, text.Vocabulary) })
		g.Prose = append(g.Prose, fmt.Sprintf("%s, vocabularies[%d]", cells[text.Column], j))
	}
	for i := range m.Layers[1:] {
		g.Later = append(g.Later, goLayer{i + 2, i + 1})
	}
	f.Members = append(f.Members, g)
}

// level returns the Go that finds a lookup's row.
func (f *goFile) level(l terms.Lookup, cells map[string]string) string {
	j := placeIn(&f.Categories, l, func(c terms.Lookup) bool {
		return slices.Equal(c.Levels, l.Levels) && maps.Equal(c.Variants, l.Variants)
	})
	return fmt.Sprintf("categories[%d].find(%s)", j, cells[l.Column])
}

// placeIn returns the position of an item, which it adds to the list unless one there is alike.
func placeIn[T terms.Lookup | terms.Words](list *[]T, item T, alike func(T) bool) int {
	if j := slices.IndexFunc(*list, alike); j >= 0 {
		return j
	}
	*list = append(*list, item)
	return len(*list) - 1
}

var goOperators = map[terms.Op]string{terms.Add: "+", terms.Sub: "-", terms.Mul: "*", terms.Div: "/"}

func (f *goFile) expression(e terms.Expression, cells map[string]string) string {
	var operands []string
	for _, operand := range e.Operands {
		operands = append(operands, f.expression(operand, cells))
	}
	switch {
	case goOperators[e.Op] != "":
		return "(" + strings.Join(operands, goOperators[e.Op]+" ") + ")"
	case e.Op.OfDate():
		f.DateParts = true
		return fmt.Sprintf("datePart(%s, %q)", operands[0], e.Op)
	case e.Op != "":
		return fmt.Sprintf("math.%s(%s)", e.Op, strings.Join(operands, ","))
	case e.Column != "":
		return cells[e.Column]
	}
	return fmt.Sprintf("float64(%v)", e.Constant)
}

func (f *goFile) places(t terms.Tensor, cells map[string]string) string {
	var places []string
	for _, b := range t.Bases {
		if b.Text == nil {
			places = append(places, fmt.Sprintf("bases[%d].at(%s)", len(f.Bases), f.expression(b.Of, cells)))
		} else {
			places = append(places, fmt.Sprintf("place{&bases[%d], %s, 0}", len(f.Bases), f.level(*b.Text, cells)))
		}
		f.Bases = append(f.Bases, newBasisTable(b))
	}
	return strings.Join(places, ", ")
}

// UsesMath reports whether the file needs that package.
func (f goFile) UsesMath() bool {
	computes := slices.ContainsFunc(f.Members, func(m goMember) bool { return len(m.Numbers)+len(m.Later) > 0 })
	return computes || len(f.Markers)+len(f.Bases)+len(f.Vocabularies) > 0 || strings.Contains(f.OffsetCell, "math.") ||
		f.Probabilistic || f.LogLink || f.LogitLink || f.Dates || f.Transform != "" || f.Interval != nil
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

func (m goMember) appendTables(out []byte) []byte {
	add := func(values []float64, name string) { out = appendFloats(out, name+m.Suffix, values) }
	if centres, weights, gaps := m.numberTables(); centres != nil {
		add(centres, "centres")
		add(slices.Concat(weights...), "numberWeights")
		add(slices.Concat(gaps...), "gapEffects")
	}
	for j, t := range m.first.Lookups {
		add(slices.Concat(lookupTable(t)...), fmt.Sprint("effects", j))
	}
	for j, t := range m.first.Tensors {
		add(slices.Concat(t.Rows...), fmt.Sprint("products", j))
	}
	for j, t := range m.first.Texts {
		add(t.IDF, fmt.Sprint("idf", j))
		add(slices.Concat(t.Rows...), fmt.Sprint("wordWeights", j))
	}
	if m.Sparse {
		out = appendInts(out, "indices"+m.Suffix, m.first.Indices)
		add(slices.Concat(m.first.EntryRows...), "entryWeights")
	}
	add(m.bias, "bias1")
	for i, layer := range m.Layers[1:] {
		add(layer.Bias, fmt.Sprint("bias", i+2))
		add(slices.Concat(layer.Weights...), fmt.Sprint("weights", i+2))
	}
	return out
}

func (f *goFile) appendSpellings(out []byte) []byte {
	for j, w := range f.Vocabularies {
		out = appendTable(out, fmt.Sprint("vocabulary", j), "string", w.Vocabulary, strconv.AppendQuote)
	}
	for j, t := range f.Categories {
		out = appendTable(out, fmt.Sprint("levels", j), "string", t.Levels, strconv.AppendQuote)
		// The standard library cannot normalise text, so each level's other form is listed.
		var respelled []string
		for _, variant := range slices.Sorted(maps.Keys(t.Variants)) {
			respelled = append(respelled, variant, t.Variants[variant])
		}
		for _, level := range t.Levels {
			if other := norm.NFD.String(level); other != level {
				respelled = append(respelled, other, level)
			}
		}
		out = appendTable(out, fmt.Sprint("respelled", j), "string", respelled, strconv.AppendQuoteToASCII)
	}
	return out
}

func (f *goFile) appendBases(out []byte) []byte {
	for j, b := range f.Bases {
		out = appendFloats(appendFloats(out, fmt.Sprint("breaks", j), b.Breaks), fmt.Sprint("origins", j), b.origins)
		out = appendInts(appendFloats(out, fmt.Sprint("coefficients", j), b.coefficients), fmt.Sprint("functions", j), b.functions)
	}
	return out
}

func appendInts(out []byte, name string, values []int) []byte {
	return appendTable(out, name, "int", values, func(out []byte, v int) []byte { return strconv.AppendInt(out, int64(v), 10) })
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
