package parquet

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

// This depends on how the library wraps its pages, and so fails if an upgrade changes that.
func TestDictionariesLeaveNoGarbage(t *testing.T) {
	const groups, each = 100, 4000
	rows := make([]struct {
		X int64 `parquet:"x,dict"`
	}, groups*each)
	for i := range rows {
		rows[i].X = int64(i)
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(each)))
	f, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	allocated := func(dictionaryOf func(parquet.Page) parquet.Dictionary) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, group := range f.RowGroups() {
			pages := group.ColumnChunks()[0].Pages()
			page, err := pages.ReadPage()
			require.NoError(t, err)
			require.Positive(t, dictionaryOf(page).Len())
			parquet.Release(page)
			require.NoError(t, pages.Close())
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	require.Less(t, allocated(borrowDictionary)+8*groups*each/2, allocated(parquet.Page.Dictionary))
}
