package datasets

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/internal/storage"
)

// spelledPairs returns a table's features, row by row.
func spelledPairs(t *testing.T, table *Table) (rows []map[int]float64) {
	for i := range storage.Of(table).Blocks() {
		block, _ := storage.Of(table).Block(i, nil)
		s := block.Sparse
		for r := range block.Rows {
			require.True(t, slices.IsSorted(s.Index[s.Start[r]:s.Start[r+1]]))
			row := map[int]float64{}
			for k := s.Start[r]; k < s.Start[r+1]; k++ {
				row[table.SparseIndices()[s.Index[k]]] = s.Value[k]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func TestLIBSVMForms(t *testing.T) {
	table := mustReadText(t, "# about\n-1\n+1 qid:3 7:0.5\t0:-2e1 # why\r\n\n2147483647:1\n", Options{})
	assert.Equal(t, "label: -1 1 NaN", spelledOut(table))
	assert.Equal(t, []int{0, 7, 2147483647}, table.SparseIndices())
	assert.Equal(t, []map[int]float64{{}, {0: -20, 7: 0.5}, {2147483647: 1}}, spelledPairs(t, table))
	assert.Equal(t, "d.csv:5", table.Locate(2))

	for line, want := range map[string]string{
		"1 2:1 2:3": "index 2 appears twice", "1 2147483648:1": "above the limit", "1 2:x": `"2:x" is not`,
		"1 2:1e999": "finite", "1 -2:1": `"-2:1" is not`, "1 2": `"2" is not`,
	} {
		_, err := readText(t, "1 1:1\n"+line, Options{})
		assert.ErrorContains(t, err, "d.csv:2: ")
		assert.ErrorContains(t, err, want)
	}
	assert.Nil(t, mustReadText(t, "10:30,5\n11:30,6\n", Options{}).SparseIndices())
}

func TestTimesAreNotPairs(t *testing.T) {
	for _, text := range []string{"12:30 4 1\n13:45 5 0\n", "4 12:30 1\n5 13:45 0\n", "4 12:30 a\n5 13:45 b\n", "4 12:30\n5 09:15\n", "4 12:30 13:15\n5 12:45 14:00\n"} {
		assert.Equal(t, spelledOut(mustReadText(t, strings.ReplaceAll(text, " ", ";"), Options{})), spelledOut(mustReadText(t, text, Options{})))
	}
	for _, text := range []string{"1 12:30\n0 13:45\n", "1 12:30 14:7\n", "0 12:30\n1 13:0.5\n", "1" + repeatRows(90, " 1%d:30") + "\n"} {
		assert.Contains(t, mustReadText(t, text, Options{}).SparseIndices(), 12, text)
	}
}

func TestLIBSVMEqualsFromSparse(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	rows, want := make([]SparseRow, 3000), make([]map[int]float64, 3000)
	for i := range rows {
		rows[i].Label, want[i] = float64(i), map[int]float64{}
		fmt.Fprint(&text, i)
		for _, index := range rng.Perm(20)[:rng.IntN(9)] {
			index, value := index*index*1000, rng.NormFloat64()
			rows[i].Index, rows[i].Value, want[i][index] = append(rows[i].Index, index), append(rows[i].Value, value), value
			fmt.Fprint(&text, " ", index, ":", value)
		}
		text.WriteByte('\n')
	}
	built, err := FromSparse(rows)
	require.NoError(t, err)
	read := mustReadText(t, text.String(), Options{Threads: 3, chunkBytes: 999})
	assert.Equal(t, spelledOut(built), spelledOut(read))
	assert.Equal(t, want, spelledPairs(t, built))
	assert.Equal(t, want, spelledPairs(t, read))
}

// FuzzLIBSVM checks whatever is accepted against a reading by packages strings and strconv.
func FuzzLIBSVM(f *testing.F) {
	f.Add("-1 3:0.5 1:2e3\n+1 qid:1 9:1 # c\r\n4:1")
	f.Fuzz(func(t *testing.T, text string) {
		text = "1 1:1\n" + text
		table, err := readText(t, text, Options{chunkBytes: 16})
		if err != nil {
			return
		}
		var want []map[int]float64
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			line, _, _ = strings.Cut(line, "#")
			words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
			if len(words) == 0 {
				continue
			}
			row := map[int]float64{}
			for i, word := range words {
				if index, value, pair := strings.Cut(word, ":"); index != "qid" && (pair || i > 0) {
					n, err := strconv.Atoi(index)
					require.NoError(t, err)
					row[n], err = strconv.ParseFloat(value, 64)
					require.NoError(t, err)
				}
			}
			want = append(want, row)
		}
		require.Equal(t, want, spelledPairs(t, table))
	})
}
