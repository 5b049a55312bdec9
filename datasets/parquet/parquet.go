// Package parquet lets package datasets read Parquet files. Import it for that effect:
//
//	import _ "github.com/descent/descent/datasets/parquet"
//
// Strings are read as the cells of a CSV file would be, so a column of digits is one of
// numbers. The fields of a struct are named as in "address.city". Lists and maps are left out.
package parquet

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/internal/format"
)

func init() {
	format.Registered = append(format.Registered, format.Format{Magic: "PAR1\x15", Open: open})
}

func open(file format.File) (contents format.Contents, err error) {
	defer catch(&err)
	meta := readMetadata(file)
	columns := new(format.Columns)
	var read []int // the leaf of each field
	for i, leaf := range meta.leaves {
		switch {
		case strings.HasPrefix(leaf.name, "__index_level_"): // pandas' row labels
		case leaf.list != "":
			contents.Notes = append(contents.Notes, fmt.Sprintf("the lists in %q left out", leaf.list))
		default:
			read, columns.Fields = append(read, i), append(columns.Fields, format.Field{Name: leaf.name, Kind: leaf.kind})
		}
	}
	for _, g := range meta.groups {
		columns.Groups = append(columns.Groups, g.rows)
	}
	idle := &sync.Pool{New: func() any { return new(buffers) }}
	columns.Open = func(field, group, row int) format.Cursor {
		g, i := &meta.groups[group], read[field]
		return newCursor(file, &meta.leaves[i], g.chunks[i], g.rows, row, idle)
	}
	return format.Contents{Columns: columns, Notes: slices.Compact(contents.Notes)}, nil
}

// A failure is what the decoders panic with, which spares them a result at every byte.
type failure struct{ error }

var errDamaged = errors.New("the Parquet file is damaged or cut off")

// check fails on a damaged file.
func check(sound bool) {
	if !sound {
		panic(failure{errDamaged})
	}
}

// refuse fails on a sound file that has something rare.
func refuse(what string) {
	panic(failure{fmt.Errorf("the Parquet file has %s, which cannot be read; write it again with the usual settings", what)})
}

// catch turns a failure into an error. So it does an index that a damaged file put out of range.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	case runtime.Error:
		*err = errDamaged
	default:
		panic(cause)
	}
}
