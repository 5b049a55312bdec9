package parquet

import (
	"bufio"
	"cmp"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

// A chunk is the pages of one leaf in one group.
type chunk struct {
	*parquet.FileColumnChunk
	meta *spec.ColumnMetaData
}

// pagesAt returns the pages from the one that holds a row, and the row's position in it. It reads
// only the headers of those before, which the library's SeekToRow would decode for each part of a group.
func (c chunk) pagesAt(row int) (_ *parquet.FilePages, position int, err error) {
	file := skippingReader{ReaderAt: c.File()}
	for at := cmp.Or(c.meta.DictionaryPageOffset, c.meta.DataPageOffset); row > 0; {
		h, end, err := c.headerAt(at)
		if err != nil {
			return nil, 0, err
		}
		cells := int(h.DataPageHeader.V.NumValues + h.DataPageHeaderV2.V.NumValues)
		if cells > row {
			break
		}
		if h.Type != spec.DictionaryPage {
			file.from, file.to, row = cmp.Or(file.from, at), end, row-cells
		}
		at = end
	}
	pages := c.PagesFrom(file)
	if file.from > 0 { // later pages may have no use for the dictionary, which is now read only on demand
		err = pages.SeekToRow(0)
	}
	return pages, row, err
}

// headerAt returns the header of the page at an offset, and where the page ends.
func (c chunk) headerAt(offset int64) (h spec.PageHeader, end int64, err error) {
	const usual = 256 // bytes
	r := new(thrift.CompactProtocol).NewReader(bufio.NewReaderSize(io.NewSectionReader(c.File(), offset, c.File().Size()), usual))
	err = thrift.NewDecoder(r).Decode(&h)
	if h.CompressedPageSize < 0 {
		err = errDamaged
	}
	return h, offset + int64(r.BytesRead()) + int64(h.CompressedPageSize), err
}

// A skippingReader reads a file as if it lacked the bytes between two offsets.
type skippingReader struct {
	io.ReaderAt
	from, to int64
}

func (a skippingReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if before := min(a.from-offset, int64(len(p))); before > 0 {
		if n, err = a.ReaderAt.ReadAt(p[:before], offset); err != nil {
			return n, err
		}
	}
	after, err := a.ReaderAt.ReadAt(p[n:], offset+int64(n)+a.to-a.from)
	return n + after, err
}

// borrowDictionary returns a page's dictionary, if it has one, for as long as its chunk is open. The
// page's own method gives the memory away, so with small groups as much garbage arises as there is data.
func borrowDictionary(page parquet.Page) parquet.Dictionary {
	if wrapped := reflect.Indirect(reflect.ValueOf(page)).FieldByName("Page"); wrapped.IsValid() {
		page, _ = reflect.TypeAssert[parquet.Page](wrapped)
	}
	return page.Dictionary()
}
