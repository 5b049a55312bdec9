package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/internal/storage"
)

// unreadable says what to do about the files that are known not to be tables of text.
var unreadable = []struct{ magic, advice string }{
	{"PAR1\x15", "a Parquet file needs the import of package datasets/parquet"},
	{"PARE", "this Parquet file is encrypted; write it again without encryption"},
	{"PK\x03\x04", "an xlsx file needs the import of package datasets/xlsx, and other zip files must be unpacked"},
	{"\xd0\xcf\x11\xe0", "this is an old or password-protected Office file; save it as xlsx or CSV"},
	{"\xfd7zXZ", "this is an xz file; unpack it, or pipe it in with xzcat"},
	{"BZh?1AY&SY", "this is a bzip2 file; unpack it, or pipe it in with bzcat"},
	{"ARROW1\x00", "this is a Feather (Arrow) file; write it as Parquet or CSV"},
	{"ORC", "this is an ORC file; write it as Parquet or CSV"},
	{"Obj\x01", "this is an Avro file; write it as Parquet or CSV"},
	{"SQLite format 3\x00", "this is an SQLite database; write a table of it as CSV"},
	{"[[", "this is a JSON array of arrays; write each row as an object, or the table as CSV"},
	{"%PDF-", "this is a PDF file, not a table"},
	{"<!DOCTYPE html", "this is a web page, not a table; download the raw file"},
}

// detectFormat returns the input's registered format, or nil for text.
func detectFormat(o *RawFile) (*format.Format, error) {
	for _, f := range format.Registered {
		if o.startsWith(f.Magic) {
			return &f, nil
		}
	}
	for _, u := range unreadable {
		couldBeName := strings.TrimFunc(u.magic, unicode.IsLetter) == "" // as in ORCID or PARENT
		if o.startsWith(u.magic) && (!couldBeName || o.isBinary()) {
			return nil, errors.New(u.advice)
		}
	}
	return nil, nil
}

func (s *File) openFormat(f *format.Format, p *Settings) error {
	file, size := s.Random, s.input.Size
	if file == nil { // these formats keep their index at the end
		s.input.forget(p)
		copied := &scratch.Buffer{Memory: SpoolMemory}
		s.onClose(copied)
		if _, err := io.Copy(copied, s.Reader); err != nil {
			return err
		}
		file, size = copied, copied.Size()
	}
	contents, err := f.Open(format.File{
		Ctx: p.Ctx, ReaderAt: cancellable{p.Ctx, io.NewSectionReader(file, 0, size)}, Size: size, Sheet: p.Sheet, Memory: storage.Spare(p.Memory),
	})
	if err != nil {
		return cmp.Or(p.Ctx.Err(), err)
	}
	s.Found = append(s.Found, contents.Notes...)
	if contents.CSV == nil {
		return s.openColumnar(contents.Columns)
	}
	s.onClose(contents.CSV)
	s.Typed, s.Random = true, nil
	return s.openText(contents.CSV, p, ',')
}

// A cancellable file fails once its context is done, and so stops whatever reads it.
type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}

func (s *File) openColumnar(columns *format.Columns) error {
	err := s.declare(columns.Fields, slices.ContainsFunc(columns.Groups, func(rows int) bool { return rows > 0 }))
	s.Columns = &format.Columns{Fields: s.Declared, Groups: columns.Groups, Open: func(field, group, row int) format.Cursor {
		if field < len(s.parts) {
			return newConstant(s.parts[field].cell)
		}
		return columns.Open(field-len(s.parts), group, row)
	}}
	return err
}

// declare names the columns of a format that describes them.
func (s *File) declare(fields []format.Field, hasRows bool) error {
	if !hasRows {
		return chunk.ErrEmpty
	}
	if len(fields) == 0 {
		return errors.New("the file has no column that can be read")
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	err := s.setNames(names, len(names))
	s.Declared = append(slices.Repeat([]format.Field{{Kind: format.Text}}, len(s.parts)), fields...)
	s.Width, s.Decimal = len(s.Declared), evidence.DecimalMark{Separator: ','}
	return err
}

// isBinary reports whether there are control characters near the start.
func (o *RawFile) isBinary() bool {
	start, _ := o.Peek(64)
	return slices.ContainsFunc(start, func(c byte) bool { return c < '\t' })
}
