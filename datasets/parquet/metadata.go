package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"strings"

	"github.com/descent/descent/internal/format"
)

// The numbers in this package's switches are those of the fields in parquet.thrift, the
// format's definition.

// metadata is what a file's footer says.
type metadata struct {
	leaves []leaf
	groups []group
}

// A leaf is a column of the schema that holds values.
type leaf struct {
	name    string
	list    string // the name of the list or map that it is in, if any
	present int32  // the definition level of a cell that is not null
	cellType
}

type group struct {
	rows   int
	chunks []chunk // by leaf
}

// A chunk is the pages of one leaf in one group.
type chunk struct {
	offset, size  int64
	codec, values int
}

func readMetadata(file format.File) (m metadata) {
	const magic, trailer = "PAR1", 8 // the footer's size, and the magic again
	end := make([]byte, trailer)
	readAt(file, end, file.Size-trailer)
	size := int64(binary.LittleEndian.Uint32(end))
	check(string(end[4:]) == magic && size <= file.Size-trailer)
	footer := make([]byte, size)
	readAt(file, footer, file.Size-trailer-size)

	t := newThrift(footer)
	for id := range t.fields() {
		switch id {
		case 2: // schema
			m.leaves = readSchema(t)
		case 4: // row_groups
			for range t.elements() {
				m.groups = append(m.groups, readGroup(t, len(m.leaves)))
			}
		case 8: // encryption_algorithm
			refuse("encrypted columns")
		}
	}
	for _, g := range m.groups {
		for _, c := range g.chunks {
			check(c.size <= file.Size-c.offset && c.values >= g.rows)
		}
	}
	return m
}

func readAt(file io.ReaderAt, p []byte, offset int64) {
	check(offset >= 0)
	if n, err := file.ReadAt(p, offset); n < len(p) {
		check(err != io.EOF)
		panic(failure{err})
	}
}

// readSchema returns the leaves of a tree whose elements are listed depth first.
func readSchema(t *thrift) (leaves []leaf) {
	const required, repeated, deepest = 0, 2, 64
	type branch struct {
		leaf         // what those below it inherit
		children int // that are yet to come
	}
	var path []branch
	for range t.elements() {
		e := readElement(t)
		if path == nil { // the root
			path = append(path, branch{children: e.children})
			continue
		}
		for len(path) > 0 && path[len(path)-1].children == 0 {
			path = path[:len(path)-1]
		}
		check(len(path) > 0 && len(path) < deepest)
		path[len(path)-1].children--
		l := path[len(path)-1].leaf
		if e.repetition == repeated && l.list == "" {
			l.list = cmp.Or(strings.TrimSuffix(l.name, "."), e.name)
		}
		if l.name += e.name; e.repetition != required {
			l.present++
		}
		if e.children > 0 || e.physical == noType {
			l.name += "."
			path = append(path, branch{l, e.children})
		} else {
			l.cellType = e.cellType()
			leaves = append(leaves, l)
		}
	}
	return leaves
}

// An element is a node of the schema.
type element struct {
	name                 string
	repetition, children int
	physical, length     int
	annotation
}

func readElement(t *thrift) element {
	e := element{physical: noType}
	for id := range t.fields() {
		switch id {
		case 1:
			e.physical = t.count()
		case 2:
			e.length = t.count()
		case 3:
			e.repetition = t.count()
		case 4:
			e.name = string(t.binary())
		case 5:
			e.children = t.count()
		case 6:
			e.annotation = convertedTypes[t.count()]
		case 7:
			e.scale = int(t.int64())
		case 10:
			e.annotation = readLogicalType(t)
		}
	}
	return e
}

func readGroup(t *thrift, leaves int) group {
	g := group{chunks: make([]chunk, 0, leaves)}
	for id := range t.fields() {
		switch id {
		case 1: // columns
			for range t.elements() {
				g.chunks = append(g.chunks, readChunk(t))
			}
		case 3:
			g.rows = t.count()
		}
	}
	check(len(g.chunks) == leaves)
	return g
}

func readChunk(t *thrift) (c chunk) {
	for id := range t.fields() {
		if id == 1 && len(t.binary()) > 0 { // file_path
			refuse("columns in other files")
		}
		if id != 3 { // meta_data
			continue
		}
		for id := range t.fields() {
			switch id {
			case 4:
				c.codec = t.count()
			case 5:
				c.values = t.count()
			case 7:
				c.size = int64(t.count())
			case 9, 11: // where the data starts, and the dictionary; some write zero for none
				if offset := t.int64(); offset > 0 && (c.offset == 0 || offset < c.offset) {
					c.offset = offset
				}
			}
		}
	}
	return c
}
