package datasets

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
)

// randomFile returns a CSV file with awkward quoting, and its columns spelled out.
func randomFile(rng *rand.Rand, rows int) (text string, columns [3][]string) {
	pieces := []string{"a", "b", ",", `"`, "\n", "é", " ", "a long stretch of text, past any key"}
	var b strings.Builder
	w := csv.NewWriter(&b)
	_ = w.Write([]string{"text", "short", "long"})
	for range rows {
		level := ""
		for range rng.IntN(4) {
			level += pieces[rng.IntN(len(pieces))]
		}
		short := strconv.FormatFloat(math.Round(1e4*rng.NormFloat64())/100+0.5, 'f', -1, 64)
		long := strconv.FormatFloat(rng.NormFloat64(), 'f', -1, 64)
		_ = w.Write([]string{level, short, long})
		for i, cell := range []string{"'" + Level(level) + "'", short, long} {
			columns[i] = append(columns[i], cell)
		}
	}
	w.Flush()
	return b.String(), columns
}

func TestAnyChunkingGivesTheSameTable(t *testing.T) {
	text, want := randomFile(rand.New(rand.NewPCG(1, 2)), 5000)
	path := tempFile(t, "d.csv", text)
	first := mustReadText(t, text, Options{})
	for _, opts := range []Options{{Threads: 1}, {Threads: 2, chunkBytes: 1}, {Threads: 3, chunkBytes: 301}, {Threads: 8, chunkBytes: 4096}} {
		table := mustReadText(t, text, opts)
		require.Equal(t, first.Columns(), table.Columns())
		require.Equal(t, locatedRows(first), locatedRows(table))

		var scanned [3][]string
		require.NoError(t, Scan(t.Context(), opts, func(part *Table) error {
			for i := range scanned {
				scanned[i] = append(scanned[i], columnCells(part, i)...)
			}
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(columnCells(part, 0)))), len(part.Columns()[0].Levels))
			require.True(t, slices.IsSortedFunc(part.Columns()[0].Levels, compareLevels))
			return nil
		}, path))
		for i := range want {
			require.Equal(t, want[i], columnCells(table, i))
			require.Equal(t, want[i], scanned[i])
		}
	}
}

func TestBlocksAreAlignedAndFull(t *testing.T) {
	table := mustReadText(t, repeatRows(1500, "%d"+strings.Repeat(",0.5", 50)), Options{})
	require.Equal(t, 512, storage.Of(table).BlockRows())
	for i, rows := range []int{512, 512, 476} {
		block, err := storage.Of(table).Block(i, nil)
		require.NoError(t, err)
		require.Equal(t, rows, block.Rows)
		for _, c := range table.Columns() {
			require.Zero(t, uintptr(unsafe.Pointer(&block.Numbers(&c)[0]))%64)
		}
	}
}

func TestCompressedFiles(t *testing.T) {
	text, _ := randomFile(rand.New(rand.NewPCG(3, 4)), 3000)
	var gzipped, zstded bytes.Buffer
	z, err := zstd.NewWriter(&zstded)
	require.NoError(t, err)
	for buffer, w := range map[*bytes.Buffer]io.WriteCloser{&gzipped: gzip.NewWriter(&gzipped), &zstded: z} {
		_, err := io.WriteString(w, text)
		require.NoError(t, errors.Join(err, w.Close()))
		assert.Equal(t, spelledOut(mustReadText(t, text, Options{})), spelledOut(mustReadText(t, buffer.String(), Options{})))
		_, err = readText(t, buffer.String()[:buffer.Len()-100], Options{})
		assert.ErrorContains(t, err, "cut off")
	}
}

func TestALongStreamCanBeReadAgain(t *testing.T) {
	const rows = source.SpoolMemory / 4
	stream := struct{ io.Reader }{strings.NewReader("x;y\n" + strings.Repeat("1.234;1\n", rows) + "0.5;1\n")}
	table, err := ReadFrom(t.Context(), stream, "", Options{})
	require.NoError(t, err)
	assert.Equal(t, rows+1, table.Rows())
	assert.Equal(t, "1.234", columnCells(table, 0)[0])
}

func TestSeveralFiles(t *testing.T) {
	a, b := tempFile(t, "a.csv", "x,c\n1.5,p\n2,q\n"), tempFile(t, "b.csv", "C;X\nq;3,5\nr;4\n")
	var done, total int64
	table, err := Read(t.Context(), Options{Progress: func(d, n int64) { done, total = d, n }}, a, b)
	require.NoError(t, err)
	assert.Equal(t, "x: 1.5 2 3.5 4 | c: 'p' 'q' 'q' 'r'", spelledOut(table))
	assert.Equal(t, b+":3", table.Locate(3))
	assert.Equal(t, []int64{28, 28}, []int64{done, total})

	for text, want := range map[string]string{"x\n1\n": `no column "c"`, "x,c,z\n1,p,2\n": `column "z" is not in`, "1 2:3\n": "LIBSVM"} {
		_, err = Read(t.Context(), Options{}, a, tempFile(t, "b.csv", text))
		assert.ErrorContains(t, err, want)
	}
	_, err = Read(t.Context(), Options{}, a, a+".gone")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestExpect(t *testing.T) {
	x, c, day := Column{Name: "x", Kind: Number}, Column{Name: "c", Kind: Text}, Column{Name: "day", Kind: Date, Layout: "2/1/2006"}
	for _, test := range []struct {
		text, want string
		expect     []Column
	}{
		{"other,C,x\noops,01,\n", "C: '01' | x: NaN", []Column{x, c, day}},
		{"day\n01/02/1970\n1970-01-03\n", "day date: 31 2", []Column{day}},
		{"x\n1,5\n2,5\n", "x: 1.5 2.5", []Column{x}},
		{"c\n10 a\n20 b\n", "c: '10 a' '20 b'", []Column{c}},
		{"c,d\nc,d\nc,d\n", "c: 'c' 'c'", []Column{c}},
		{"a,b\n", "col2: 'b'", []Column{{Name: "col2", Kind: Text}}},
		{"1,\n", "col2: NaN", []Column{{Name: "col2", Kind: Number}}},
		{"7,9\n1,2\n", "9: 2", []Column{{Name: "9", Kind: Number}}},
		{"c,x\na,1\nTotal,2\n", "c: 'a' 'Total'", []Column{{Name: "c", Kind: Text, Levels: []string{"Total"}}}},
		{"x,z\nlow,big\n3,4\n", `x! d.csv:2: column "x": "low" is not a number; correct it, or mark it as missing with --na`, []Column{x}},
	} {
		assert.Equal(t, test.want, spelledOut(mustReadText(t, test.text, Options{Expect: test.expect})))
	}
}

func TestExpectedDatesMayBeResavedInAnotherLayout(t *testing.T) {
	opts := Options{Expect: []Column{{Name: "day", Kind: Date, Layout: "2.1.2006"}}, chunkBytes: 500}
	for _, c := range []struct{ early, late, want string }{
		{"01.02.1970", "02.02.1970", "day date: 31 32"},
		{"01.02.1970", "01.23.1970", "day date: 1 22"},
		{"01/02/1970", "23/01/1970", "day date: 31 22"},
		{"1/2/70", "1/23/70", "day date: 1 22"},
		{"1 May 1970", "1 June 1970", "day date: 120 151"},
		{"19700102", "19700103", "day date: 1 2"},
		{"01/02/1970", "03/02/1970", "could have the day or the month first"},
		{"13.01.1970", "01.13.1970", "is not a date like 31.12.2024"},
	} {
		early := strings.Repeat("1,"+c.early+"\n", 300)
		text := "x,day\n" + early + "1," + c.late + "\n" + early
		var scanned []string
		err := Scan(t.Context(), opts, func(part *Table) error {
			scanned = append(scanned, columnCells(part, 0)...)
			return part.Columns()[0].Err
		}, tempFile(t, "d.csv", text))
		if table := mustReadText(t, text, opts); strings.HasPrefix(c.want, "day") {
			require.NoError(t, err)
			assert.Equal(t, c.want, "day date: "+scanned[0]+" "+scanned[300])
			assert.Equal(t, scanned, columnCells(table, 0))
		} else {
			assert.ErrorContains(t, err, c.want)
			assert.ErrorContains(t, table.Columns()[0].Err, c.want)
		}
	}
}

func TestSpellingCarriesOver(t *testing.T) {
	saved, err := json.Marshal(mustReadText(t, "x;y\n1,5;2\n", Options{NA: []string{"-9"}}).Spelling())
	require.NoError(t, err)
	var opts Options
	require.NoError(t, json.Unmarshal(saved, &opts.Spelling))
	assert.Equal(t, "x: 1234 | y: NaN", spelledOut(mustReadText(t, "x;y\n1.234;-9\n", opts)))
}

func TestScanKeepsCellsAndStopsInOrder(t *testing.T) {
	path := tempFile(t, "d.csv", "id,x\n"+repeatRows(1000, `"0%[1]d, ""a""",%[1]d.0`)+"ragged\n")
	opts := Options{Expect: []Column{{Name: "x", Kind: Number}}, Keep: []string{"X", "id"}, Threads: 4, chunkBytes: 200}
	rows := 0
	err := Scan(t.Context(), opts, func(part *Table) error {
		for i := range part.Rows() {
			assert.Equal(t, fmt.Sprint(rows, ".0"), part.Kept(0)[i])
			assert.Equal(t, fmt.Sprintf(`0%d, "a"`, rows), part.Kept(1)[i])
			assert.Equal(t, fmt.Sprint(path, ":", rows+2), part.Locate(i))
			rows++
		}
		return nil
	}, path)
	assert.ErrorContains(t, err, ":1002:")
	assert.Greater(t, rows, 950)

	calls := 0
	assert.Equal(t, io.ErrClosedPipe, Scan(t.Context(), opts, func(*Table) error { calls++; return io.ErrClosedPipe }, path))
	assert.Equal(t, 1, calls)
}

func TestCancellingDoesNotWaitForAStream(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(w, "x,y\n1,2\n")
		cancel()
	}()
	_, err := ReadFrom(ctx, r, "pipe", Options{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestInMemory(t *testing.T) {
	table, err := FromColumns(Numbers("x", []float64{1, math.NaN(), 3}), Texts("c", []string{"b ", "", "b"}), Dates("day", []float64{0, 1, 2}))
	require.NoError(t, err)
	assert.Equal(t, "x: 1 NaN 3 | c: 'b' '(missing)' 'b' | day date: 0 1 2", spelledOut(table))
	assert.Equal(t, 1, table.Columns()[0].Gaps)

	table, err = FromRows([]string{"a", "b"}, [][]float64{{1, 2}, {3, math.Inf(1)}})
	require.NoError(t, err)
	assert.Contains(t, spelledOut(table), `a: 1 3 | b! table:2: column "b": +Inf is not finite`)

	_, err = FromRows([]string{"a", "b"}, [][]float64{{1}})
	assert.ErrorContains(t, err, "rows[0] has 1 cells")
	_, err = FromRows([]string{"a", "a"}, [][]float64{{1, 2}})
	assert.ErrorContains(t, err, "a name of its own")
	_, err = FromColumns(Numbers("x", []float64{1}), Texts("c", nil))
	assert.ErrorContains(t, err, `column "c" has 0 rows`)
}

func TestPublicTables(t *testing.T) {
	dir := os.Getenv("DESCENT_TEST_DATA")
	if dir == "" {
		t.Skip("DESCENT_TEST_DATA is not set")
	}
	for name, shape := range map[string][2]int{
		"AirQualityUCI.csv": {9357, 15}, "adult.data": {32561, 15}, "breast_cancer_kaggle.csv": {569, 32},
		"diamonds.csv": {53940, 11}, "digits.csv.gz": {1797, 65}, "iris.csv": {150, 5}, "mushrooms.csv": {8124, 23},
		"telco_churn.csv": {7043, 21}, "titanic_train.csv": {891, 12}, "heart_scale.libsvm": {270, 1},
	} {
		table, err := Read(t.Context(), Options{}, filepath.Join(dir, "tables", name))
		require.NoError(t, err)
		assert.Equal(t, shape, [2]int{table.Rows(), len(table.Columns())}, name)
		for _, c := range table.Columns() {
			assert.NoError(t, c.Err)
		}
	}
}

// Its lines are so long that the head, the footer and the number of workers are all cut down.
func TestAVeryWideFile(t *testing.T) {
	const columns, rows = 12_000, 20
	line := func(first, cell string) string { return first + strings.Repeat(","+cell, columns) + "\n" }
	text := "A title\n\n" + line("name", "column") + strings.Repeat(line("a", "1.2500"), rows) + line("Total", "25.000") + "(20 rows)\n"
	for _, size := range []int{0, 100_000, 200_000} {
		table := mustReadText(t, text, Options{chunkBytes: size, Threads: 4})
		require.Equal(t, rows, table.Rows())
		assert.Equal(t, slices.Repeat([]string{"1.25"}, rows), columnCells(table, columns))
		assert.Contains(t, table.Notes()[0], "the totals on line 24 left out")
	}
}
