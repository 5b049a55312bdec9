package datasets

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/internal/storage"
)

// unreadable says what to do about the files that are known not to be text.
var unreadable = []struct{ magic, advice string }{
	{"PAR1\x15", "a Parquet file needs the import of package datasets/parquet"},
	{"PARE", "this Parquet file is encrypted; write it again without encryption"},
	{"PK\x03\x04", "an xlsx file needs the import of package datasets/xlsx, and other zip files must be unpacked"},
	{"\xd0\xcf\x11\xe0", "this is an old or password-protected Office file; save it as xlsx or CSV"},
	{"\xfd7zXZ", "this is an xz file; unpack it, or pipe it in with xzcat"},
	{"BZh91AY&SY", "this is a bzip2 file; unpack it, or pipe it in with bzcat"},
	{"%PDF-", "this is a PDF file, not a table"},
	{"<!DOCTYPE html", "this is a web page, not a table; download the raw file"},
}

// detectFormat returns the input's registered format, or nil for text.
func detectFormat(o *opening) (*format.Format, error) {
	for _, f := range format.Registered {
		if o.startsWith(f.Magic) {
			return &f, nil
		}
	}
	for _, u := range unreadable {
		if o.startsWith(u.magic) {
			return nil, errors.New(u.advice)
		}
	}
	return nil, nil
}

func (s *source) openFormat(f *format.Format, in *input, p *plan) error {
	file, size := s.random, in.size
	if file == nil { // these formats keep their index at the end
		copied := &scratch.Buffer{Memory: spoolMemory}
		s.onClose(copied)
		if _, err := io.Copy(copied, s.Reader); err != nil {
			return err
		}
		file, size = copied, copied.Size()
	}
	contents, err := f.Open(format.File{
		ReaderAt: cancellable{p.ctx, io.NewSectionReader(file, 0, size)}, Size: size, Sheet: p.opts.Sheet, Memory: storage.Spare(p.memory),
	})
	if err != nil {
		return cmp.Or(p.ctx.Err(), err)
	}
	if s.found = append(s.found, contents.Notes...); contents.CSV == nil {
		return s.openColumnar(contents.Columns, in, p)
	}
	s.onClose(contents.CSV)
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
