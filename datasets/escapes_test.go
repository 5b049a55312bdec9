package datasets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBackslashesEscapeQuotesOverSeveralLines(t *testing.T) {
	pieces := []string{`"a"`, `5" pipe`, "\nb", "\n\nc", ",d", " e", "\n1,2,f\ng"}
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 1))
		text, want := "x,note,y\n", []string{}
		for row := range 150 {
			cell := []string{"n", `"n`}[rng.IntN(2)]
			for range rng.IntN(5) {
				cell += pieces[rng.IntN(len(pieces))]
			}
			if row%7 == 6 {
				text, want = text+fmt.Sprintf("%d,\"C:\\\",%d\n", row, row%3), append(want, `C:\`)
				continue
			}
			text, want = text+fmt.Sprintf("%d,\"%s\",%d\n", row, strings.ReplaceAll(cell, `"`, `\"`), row%3), append(want, cell)
		}
		for _, size := range []int{0, 1, 64, 333} {
			table := mustReadText(t, text, Options{chunkBytes: size, Keep: []string{"note"}})
			require.Equal(t, want, table.Kept(0), "seed %d in chunks of %d", seed, size)
		}
	}
}

func TestAScanSeesPastAnEscapeInItsFirstRow(t *testing.T) {
	path := tempFile(t, "d.csv", "item,y\n\"5\\\" pipe, steel\",1\nbolt,2\nnut,3\n")
	require.NoError(t, Scan(t.Context(), Options{}, func(table *Table) error {
		require.Equal(t, `item: '5" pipe, steel' 'bolt' 'nut' | y: 1 2 3`, spelledOut(table))
		return nil
	}, path))
}
