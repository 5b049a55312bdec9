package datasets

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const arffTop = "% about\n@RELATION 'a b'\n@attribute 'x 1' NUMERIC\n@attribute c{0, 1, 'it\\'s, ok'}\n@attribute d date \"dd.MM.yyyy\"\n@data\n"

func TestJSONAndARFF(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1.137,"y":"p"}` + "\n\n" + `{"a":"0,5","b":{"c":true},"y":null,"l":[1,{"z":[2]}]}`: "a: 1.137 0.5 | b.c: '(missing)' 'true' | y: 'p' '(missing)'",
		"\ufeff [\n {\n \"a\": 1e2, \"b\": null},\n{}, {\"b\": {\"c\": \"1970-01-03\"}}\n]":      "a: 100 NaN NaN | b.c date: NaN NaN 2",
		`{"\u0061" : "}\\" , "l":["]\""],"b":-1E+2 }{"b":0,"a":"\ud83d\ude00","l":null}`:         "a: '}\\' '😀' | b: -100 0",
		`{"a":"x\n\"y\""}{"a":null}`:                                                  "a: 'x\n\"y\"' '(missing)'",
		`{"a":"Total","b":1}{"a":"a","b":"b"}{"a":"Total","b":"c"}`:                   "a: 'Total' 'a' 'Total' | b: '1' 'b' 'c'",
		arffTop + "1.5, 1, 02.01.1970 % why\n% more\n\n?,'it\\'s, ok',?\n{1 1}\n{}\n": "x 1: 1.5 NaN 0 0 | c: '1' 'it's, ok' '1' '0' | d date: 1 NaN NaN NaN",
	} {
		assert.Equal(t, want, spelledOut(mustReadText(t, text, Options{})))
	}
	table := mustReadText(t, "{\"a\":1,\"l\":[]}\n\n{\"a\":2}\n", Options{})
	assert.Equal(t, "d.csv:3", table.Locate(1))
	assert.Equal(t, []string{`d.csv: the lists in "l" left out`}, table.Notes())
	assert.Equal(t, "d.csv:9", mustReadText(t, arffTop+"1,1,?\n%\n2,0,?\n", Options{}).Locate(1))
}

func TestALateRowOfJSONChangesTheColumns(t *testing.T) {
	top := repeatRows(1000, `{"a":%d,"b":null}`)
	for last, want := range map[string]string{
		`{"a":1,"z":7,"b":2}`: "a z b", `{"b":[]}`: "a", `{"b":{}}`: "a", `{"b":{"c":1}}`: "a b.c", `{"b":1}`: "a b",
	} {
		names := func(table *Table) string {
			var names []string
			for _, c := range table.Columns() {
				names = append(names, c.Name)
			}
			return strings.Join(names, " ")
		}
		for _, opts := range []Options{{}, {Threads: 3, chunkBytes: 100}} {
			table := mustReadText(t, top+last, opts)
			assert.Equal(t, want, names(table))
			assert.Equal(t, "d.csv:1001", table.Locate(1000))

			streamed, err := ReadFrom(t.Context(), iotest.HalfReader(strings.NewReader(top+last)), "d.csv", opts)
			require.NoError(t, err)
			assert.Equal(t, spelledOut(table), spelledOut(streamed))

			require.NoError(t, Scan(t.Context(), opts, func(part *Table) error {
				assert.Equal(t, want, names(part))
				return nil
			}, tempFile(t, "d.json", top+last)))
		}
	}
	assert.Equal(t, Text, mustReadText(t, top+`{"z":7}`, Options{Categorical: []string{"z"}}).Columns()[0].Kind)
	_, err := readText(t, top+"{\"a\":01}\n"+top+"{", Options{Threads: 3, chunkBytes: 100})
	assert.ErrorContains(t, err, "d.csv:1001: this row is not JSON")
}

func TestAScanSurveysAStreamOfJSON(t *testing.T) {
	const rows = 50_000
	out, in, err := os.Pipe()
	require.NoError(t, err)
	defer func(was *os.File) { os.Stdin = was }(os.Stdin)
	defer out.Close()
	os.Stdin = out
	go func() {
		defer in.Close()
		_, _ = in.WriteString(repeatRows(rows, `{"a":%d}`) + `{"z":1}`)
	}()
	seen := 0
	require.NoError(t, Scan(t.Context(), Options{}, func(part *Table) error {
		seen += part.Rows()
		assert.Len(t, part.Columns(), 2)
		return nil
	}, "-"))
	assert.Equal(t, rows+1, seen)
}

func TestAStreamOfJSONThatFailsOnceIsNotTakenToHaveEnded(t *testing.T) {
	rows := strings.NewReader(repeatRows(20_000, `{"a":%d}`))
	once := iotest.TimeoutReader(strings.NewReader("\n")) // fails at its second read, and then ends
	_, err := ReadFrom(t.Context(), io.MultiReader(rows, once), "d", Options{})
	assert.ErrorIs(t, err, iotest.ErrTimeout)
}

func TestARFFTakesAnyLineEnd(t *testing.T) {
	text := arffTop + repeatRows(20_000, "%d,1,?\n") // longer than the scanner's buffer
	want := mustReadText(t, text, Options{})
	for _, end := range []string{"\r", "\r\n"} {
		got := mustReadText(t, strings.ReplaceAll(text, "\n", end), Options{})
		assert.Equal(t, spelledOut(want), spelledOut(got))
		assert.Equal(t, want.Locate(19_999), got.Locate(19_999))
	}
}

func TestFaultyJSONAndARFF(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":1}\n{\"a\":NaN}":   "d.csv:2: this row is not JSON",
		"{\"a\":1}\n{\"a\":":       "d.csv:2: the JSON is cut off",
		"{\"a\":\"x}\n{\"a\":1}\n": "d.csv:1: this row is not JSON",
		`[{"a":1}`:                 "cut off",
		`[{"a":1},2]`:              "must be an object",
		`{"a":1,"a":2}`:            `"a" twice`,
		`{"a":{"0":1,"1":2}}`:      `orient="records"`,
		"{\"a\":\"\xe9\"}":         "Options.Encoding",
		"[]":                       "the file is empty",
		strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40): "limit of 32",
		"{" + repeatRows(1<<16+1, `"%d":[],`) + `"a":1}`:            "limit of 65536 names",
		arffTop + "1,1\n":                      `d.csv:7: "1,1" is not a row of 3 values`,
		arffTop + "1,'1,?\n":                   "d.csv:7: ",
		arffTop + "1,1,?,{5}\n":                "weights of rows are not read",
		arffTop + "{3 1}\n":                    "beyond the 3 attributes",
		arffTop + "{1 1\n":                     "is it cut off",
		"@relation r\n@attribute b relational": `d.csv:2: attribute "b" has the type "relational"`,
	} {
		_, err := readText(t, text, Options{})
		assert.ErrorContains(t, err, want, "%.40q", text)
	}
}

func TestALongRowOfJSONOrARFFIsRefused(t *testing.T) {
	long := strings.Repeat("x", 65<<20)
	for _, top := range []string{"{\"a\":1}\n{\"a\":\"", arffTop} {
		_, err := ReadFrom(t.Context(), strings.NewReader(top+long), "d", Options{})
		assert.ErrorContains(t, err, "longer than the limit of 64 MB")
	}
}

func TestAFolderIsItsDataFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"_SUCCESS": "", ".part.crc": "junk", "README.md": "About", "_temporary/a": "junk", "year=2023/at=a%2Cb/0": "",
		"year=2023/at=a%2Cb/1": "x;y\n1;007\n2;4\n", "year=2024/at=__HIVE_DEFAULT_PARTITION__/0": "x;y\n5;6\n", "year=2024/at=c/0": `{"x":7,"y":8}`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	table, err := Read(t.Context(), Options{}, dir)
	require.NoError(t, err)
	assert.Equal(t, "year: 2023 2023 2024 2024 | at: 'a,b' 'a,b' '(missing)' 'c' | x: 1 2 5 7 | y: 7 4 6 8", spelledOut(table))
	assert.Equal(t, "007", table.Columns()[3].Label(7))
	require.Len(t, table.Notes(), 2)
	assert.Contains(t, table.Notes()[1], "and 1 more file: semicolon-separated")

	one := filepath.Join(dir, "year=2024", "at=c")
	for want, opts := range map[string]Options{"x: 7 | y: 8": {}, "year: 2024 | at: 'c' | x: 7 | y: 8": table.ReadOptions()} {
		part, err := Read(t.Context(), opts, one)
		require.NoError(t, err)
		assert.Equal(t, want, spelledOut(part))
	}
	_, err = Read(t.Context(), Options{}, t.TempDir())
	assert.ErrorContains(t, err, "no data files")
}

func TestHeadersAreReadForAModelAsInTraining(t *testing.T) {
	for _, top := range []string{"c,x,y\nWho are you?,How old?,How tall?\nq1,q2,q3\n", "c,x,y\n,kg,m\n", "c,size,size\nc,w,h\n"} {
		trained := mustReadText(t, top+repeatRows(9, "a,%d,1"), Options{})
		table := mustReadText(t, top+"b,1,2\n", trained.ReadOptions())
		require.Len(t, table.Columns(), 3, top)
		assert.Equal(t, []string{"2"}, columnCells(table, 2), top)
	}
}

func TestAFileThatIsCutShortDuringAScan(t *testing.T) {
	text := "x,y\n" + strings.Repeat("1,2\n", 200_000)
	path := tempFile(t, "d.csv", text)
	err := Scan(t.Context(), Options{Threads: 1}, func(*Table) error { return os.Truncate(path, int64(len(text))-4000) }, path)
	assert.ErrorContains(t, err, "the file changed while it was being read")
}

// FuzzJSON checks that the numbers of whatever is accepted are those that package json finds.
func FuzzJSON(f *testing.F) {
	f.Add(`{"n":1.5,"b":{"c":[1]}},{"s":"a\n","n":-2e3}`)
	f.Fuzz(func(t *testing.T, rows string) {
		text := `[{"n":0},` + rows + "]"
		table, err := readText(t, text, Options{Expect: []Column{{Name: "n", Kind: Number}}, chunkBytes: 8})
		var want []map[string]json.RawMessage
		if err != nil || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		require.Equal(t, len(want), table.Rows())
		column := slices.IndexFunc(table.Columns(), func(c Column) bool { return c.Name == "n" })
		if column < 0 || len(table.Columns()) > 1 || table.Columns()[column].Err != nil {
			return
		}
		got, _ := table.Numbers(column)
		for i, row := range want {
			if value, err := strconv.ParseFloat(string(row["n"]), 64); err == nil {
				require.Equal(t, value, got[i])
			}
		}
	})
}

// FuzzARFF checks that whatever is accepted has a row for each line of data.
func FuzzARFF(f *testing.F) {
	f.Add("@attribute s string", "1.5,1,02.01.1970,'a\\tb' % c\n{0 2,3 \"x\"}")
	f.Fuzz(func(t *testing.T, attribute, data string) {
		table, err := readText(t, strings.Replace(arffTop, "@data", attribute+"\n@data", 1)+data, Options{chunkBytes: 8})
		if err != nil || strings.Contains(strings.ToLower(attribute), "@data") {
			return
		}
		lines := slices.DeleteFunc(strings.Split(data, "\n"), func(line string) bool { return (strings.TrimSpace(line) + "%")[0] == '%' })
		require.Equal(t, len(lines), table.Rows())
	})
}

func TestNamesThatOnlyStartAsSomethingElseDoes(t *testing.T) {
	for _, name := range []string{"PARENT", "ORCID"} {
		assert.Equal(t, name+": 1 3 | y: 2 4", spelledOut(mustReadText(t, name+",y\n1,2\n3,4\n", Options{})))
	}
	_, err := readText(t, "PARE\x2e\x00\x00\x00", Options{})
	assert.ErrorContains(t, err, "encrypted")

	dir := filepath.Dir(tempFile(t, "licenses.csv", "x\n1\n"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "readmexico.csv"), []byte("x\n2\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "LICENSE"), []byte("Free to use"), 0o600))
	table, err := Read(t.Context(), Options{}, dir)
	require.NoError(t, err)
	assert.Equal(t, "x: 1 2", spelledOut(table))
}
