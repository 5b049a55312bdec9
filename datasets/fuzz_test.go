package datasets

import (
	"encoding/csv"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// tokenizeAll cuts text into chunks of about a size, and returns the cells of its lines that are not empty.
func tokenizeAll(text string, size int) (rows [][]string, err error) {
	c := &cutter{text: strings.NewReader(text), separator: ',', quoted: true, size: size}
	for g := new(grid); !g.last; {
		if err := c.next(g); err != nil {
			return nil, err
		}
		if err := g.tokenize(','); err != nil {
			return nil, err
		}
		for r := range g.rows {
			var row []string
			for field := range int(g.fields[r]) {
				row = append(row, strings.Clone(unquote(g.raw(r, field))))
			}
			if len(g.rowText(r)) > 0 {
				rows = append(rows, row)
			}
		}
	}
	return rows, nil
}

// FuzzTokenizer checks that the cuts never matter, and that valid CSV reads as in encoding/csv.
func FuzzTokenizer(f *testing.F) {
	f.Add("a,\"b\"\"\n,\"\n1,2\n3,\"\"\n\n4,5\n6,\",\"\n7,8", uint8(3))
	f.Add("a\"b, \"c\" d\r\n\"\r\r\",\n1\n2\n3\n4\n5\n", uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, wholeErr := tokenizeAll(text, len(text)+1)
		cut, cutErr := tokenizeAll(text, 1+int(size))
		require.Equal(t, wholeErr == nil, cutErr == nil)
		require.Equal(t, whole, cut)

		oracle := csv.NewReader(strings.NewReader(text))
		oracle.FieldsPerRecord = -1
		// The oracle drops a CR within quotes, and ends no line at one alone.
		if want, err := oracle.ReadAll(); err == nil && !strings.Contains(text, "\r") {
			require.NoError(t, wholeErr)
			require.Equal(t, want, whole)
		}
	})
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// FuzzNumber checks plain numbers against strconv under both marks, and grouped ones against their digits.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"1.5", "-1e-7", "1,234.5", "($12,34,567)", "12 %", "0.1234567890123456789012", "1'000"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		n, ok := parseNumber(cell, '.')
		if want, _ := strconv.ParseFloat(cell, 64); plainNumber.MatchString(cell) {
			swapped, _ := parseNumber(strings.Replace(cell, ".", ",", 1), ',')
			require.True(t, ok)
			require.Equal(t, math.Float64bits(want), math.Float64bits(n.value))
			require.Equal(t, math.Float64bits(want), math.Float64bits(swapped.value))
		} else if ok && strings.Trim(cell, "0123456789.,' $") == "" {
			want, err := strconv.ParseFloat(strings.NewReplacer(",", "", "'", "", " ", "", "$", "").Replace(cell), 64)
			require.NoError(t, err)
			require.Equal(t, want, n.value)
		}
	})
}

// FuzzRead checks that any text gives an error or a table, and the same one however it is cut.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"x,y\n1,2\n3,\"a\nb\"\n5,6\n7,8\n9,0\nTotal,5\n", "T\n\na;b;\n(m);kg;\n1,5;01/02/2024;\n2.000;13/02/2024 1:00 PM;x\n",
		"# a b\n 1  $2\n\"c d\" 4%\n", "sep=|\n1|NA\n```", "\"a\"\t\"b\"\n\"1\"\t2\t3\n\"2\"\t4\t5\n", "x\n\n1\n\n",
		"x\n1\n" + strings.Repeat("\u00a0\n", 6),
	} {
		f.Add(text, uint8(0))
	}
	variants := []Options{
		{}, {Header: HeaderYes}, {Header: HeaderNo}, {Skip: 1, Separator: "space"}, {NA: []string{"1", "a"}, DateFormat: "D/M/YYYY"},
		{Expect: []Column{{Name: "x", Kind: Number}, {Name: "b", Kind: Date}}, Keep: []string{"x"}}, {Expect: []Column{{Name: "col2", Kind: Text}}},
	}
	f.Fuzz(func(t *testing.T, text string, variant uint8) {
		opts := variants[int(variant)%len(variants)]
		whole, wholeErr := readText(t, text, opts)
		opts.chunkBytes, opts.Threads = 1, 2
		cut, cutErr := readText(t, text, opts)
		require.Equal(t, wholeErr == nil, cutErr == nil, "%v, %v", wholeErr, cutErr)
		if wholeErr == nil {
			require.Equal(t, spelledOut(whole), spelledOut(cut))
			require.Equal(t, locatedRows(whole), locatedRows(cut))
		}
	})
}
