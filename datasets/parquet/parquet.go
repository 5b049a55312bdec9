// Package parquet lets package datasets read Parquet files. Import it for that effect:
//
//	import _ "github.com/descent/descent/datasets/parquet"
//
// Strings are read as the cells of a CSV file would be, so a column of digits is one of
// numbers. The fields of a struct are named as in "address.city". Lists and maps are left out.
package parquet

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/datasets"
)

func init() { datasets.RegisterFormat(datasets.Format{Magic: "PAR1\x15", Open: open}) }

// A reader reads a file's row groups in batches.
type reader struct {
	columns []*column
	groups  []parquet.RowGroup // those not yet begun
	left    int64              // rows of the current one
}

func open(file io.ReaderAt, size int64, _ string) (contents datasets.Contents, err error) {
	defer explain(&err)
	f, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return contents, err
	}
	r := &reader{groups: f.RowGroups()}
	leaves := slices.DeleteFunc(slices.Clone(f.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for _, path := range f.Schema().Columns() {
		leaf, _ := f.Schema().Lookup(path...)
		switch name := strings.Join(path, "."); {
		case strings.HasPrefix(name, "__index_level_"): // pandas' row labels
		case leaf.MaxRepetitionLevel > 0:
			contents.Notes = append(contents.Notes, fmt.Sprintf("the lists in %q left out", path[0]))
		default:
			contents.Names = append(contents.Names, name)
			r.columns = append(r.columns, newColumn(name, leaf, &leaves[leaf.ColumnIndex]))
		}
	}
	contents.Next = r.next
	return contents, nil
}

// explain says that an error, or a panic of the library's, comes from a damaged file.
func explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil {
		*err = fmt.Errorf("the Parquet file is damaged or cut off: %w", *err)
	}
}

func (r *reader) next() ([]datasets.Series, error) {
	const batchCells = 1 << 18
	var group parquet.RowGroup
	for r.left <= 0 {
		if len(r.groups) == 0 {
			return nil, io.EOF
		}
		group, r.groups = r.groups[0], r.groups[1:]
		r.left = group.NumRows()
	}
	rows := min(r.left, int64(max(batchCells/len(r.columns), 64)))
	r.left -= rows

	batch := make([]datasets.Series, len(r.columns))
	errs := make([]error, min(runtime.GOMAXPROCS(0), len(r.columns)))
	var wg sync.WaitGroup
	for first := range errs {
		wg.Go(func() {
			defer explain(&errs[first])
			for i := first; i < len(r.columns) && errs[first] == nil; i += len(errs) {
				if group != nil {
					r.columns[i].begin(group)
				}
				batch[i], errs[first] = r.columns[i].read(int(rows))
			}
		})
	}
	wg.Wait()
	return batch, cmp.Or(errs...)
}
