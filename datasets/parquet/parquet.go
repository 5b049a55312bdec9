// Package parquet lets package datasets read Parquet files. Import it for that effect:
//
//	import _ "github.com/descent/descent/datasets/parquet"
//
// Strings are read as the cells of a CSV file would be, so a column of digits is one of
// numbers. The fields of a struct are named as in "address.city". Lists and maps are left out.
package parquet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/datasets/internal/format"
)

func init() {
	format.Registered = append(format.Registered, format.Format{Magic: "PAR1\x15", Open: open})
}

func open(file format.File) (contents format.Contents, err error) {
	defer explain(&err)
	f, err := parquet.OpenFile(file, file.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return contents, err
	}
	s := schema{elements: f.Metadata().Schema, durations: findDurations(f)}
	s.add(f.Root())
	s.moveIndex(f)
	columns := new(format.Columns)
	for _, l := range s.leaves {
		columns.Fields = append(columns.Fields, format.Field{Name: l.name, Kind: l.kind, Unit: l.unit, Single: l.single})
	}
	groups := f.Metadata().RowGroups
	for _, g := range groups {
		for _, l := range s.leaves {
			if err := l.checkChunk(&g.Columns[l.Index()], g.NumRows, file.Size); err != nil {
				return contents, err
			}
		}
		columns.Groups = append(columns.Groups, int(g.NumRows))
	}
	columns.Open = func(field, group, row int) format.Cursor {
		l := &s.leaves[field]
		stored := f.RowGroups()[group].ColumnChunks()[l.Index()].(*parquet.FileColumnChunk)
		return newCursor(l, chunk{stored, &groups[group].Columns[l.Index()].MetaData}, row)
	}
	return format.Contents{Columns: columns, Notes: slices.Compact(s.notes)}, nil
}

// A schema collects the columns that can be read.
type schema struct {
	elements  []spec.SchemaElement // those yet to be added, depth first
	durations map[string]time.Duration
	leaves    []leaf
	notes     []string
}

// A leaf is a column of the schema that holds values.
type leaf struct {
	*parquet.Column
	name string
	cellType
}

func (s *schema) add(c *parquet.Column) {
	element, name := &s.elements[0], strings.Join(c.Path(), ".")
	s.elements = s.elements[1:]
	switch {
	case c.Repeated() && c.MaxRepetitionLevel() == 1:
		list := strings.Join(c.Path()[:max(1, c.Depth()-1)], ".")
		s.notes = append(s.notes, fmt.Sprintf("the lists in %q left out", list))
	case strings.HasPrefix(name, "__index_level_"): // pandas' row labels
	case c.Leaf() && c.MaxRepetitionLevel() == 0 && s.durations[name] != 0:
		s.leaves = append(s.leaves, leaf{c, name, duration(s.durations[name])})
	case c.Leaf() && c.MaxRepetitionLevel() == 0:
		s.leaves = append(s.leaves, leaf{c, name, typeOf(c, element)})
	}
	for _, child := range c.Columns() {
		s.add(child)
	}
}

func (l *leaf) checkChunk(c *spec.ColumnChunk, rows, fileSize int64) error {
	switch m := &c.MetaData; {
	case rows < 0 || m.NumValues < rows || m.TotalCompressedSize > fileSize:
		return errDamaged
	case c.FilePath != "":
		return unsupported("columns in other files")
	case m.Codec == spec.LZO || m.Codec == spec.Lz4:
		return unsupported("LZO or Hadoop's LZ4 compression")
	case m.Codec != l.Compression().CompressionCodec(): // the library takes the first group's for all
		return unsupported("row groups that differ in compression")
	}
	return nil
}
