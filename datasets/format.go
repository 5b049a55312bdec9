package datasets

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A Format is a kind of file that another package reads. Such a package registers its
// format when it is imported.
type Format struct {
	// Magic is how such a file starts.
	Magic string
	// Open reads the file's structure. It returns either text or batches. Sheet is Options.Sheet.
	Open func(file io.ReaderAt, size int64, sheet string) (Contents, error)
	// HasSheets says that Open heeds the sheet.
	HasSheets bool
}

// Contents are the cells of a file in a registered Format.
type Contents struct {
	// CSV is comma-separated UTF-8 with decimal points. It suits a format in which titles
	// and totals may surround the table.
	CSV io.Reader

	// Names are those of the columns, if CSV is nil.
	Names []string
	// Next returns the next batch of rows, a Series for each name, and at the end io.EOF.
	// It may reuse the memory of the batch before.
	Next func() ([]Series, error)

	// Notes says what was left out.
	Notes []string
}

var formats struct {
	sync.Mutex
	list []Format
}

// RegisterFormat makes Read, ReadFrom and Scan accept a format.
func RegisterFormat(f Format) {
	formats.Lock()
	defer formats.Unlock()
	formats.list = append(formats.list, f)
}

// unreadable says what to do about the files that are known not to be text.
var unreadable = []struct{ magic, advice string }{
	{"PAR1\x15", "a Parquet file needs the import of package datasets/parquet"},
	{"PK\x03\x04", "an xlsx file needs the import of package datasets/xlsx, and other zip files must be unpacked"},
	{"\xd0\xcf\x11\xe0", "this is an old or password-protected Office file; save it as xlsx or CSV"},
	{"\xfd7zXZ", "this is an xz file; unpack it, or pipe it in with xzcat"},
	{"BZh91AY&SY", "this is a bzip2 file; unpack it, or pipe it in with bzcat"},
	{"%PDF-", "this is a PDF file, not a table"},
	{"<!DOCTYPE html", "this is a web page, not a table; download the raw file"},
}

// detectFormat returns the input's registered format, or nil for text.
func detectFormat(o *opening) (*Format, error) {
	formats.Lock()
	list := formats.list
	formats.Unlock()
	for _, f := range list {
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

func (s *source) openFormat(format *Format, in *input, p *plan) error {
	file, size := s.random, in.size
	if file == nil { // these formats keep their index at the end
		copied := &spool{ctx: p.ctx, source: s.Reader}
		s.closers = append(s.closers, copied.close)
		if _, err := io.Copy(io.Discard, copied); err != nil {
			return err
		}
		file, size = copied, copied.size
	}
	contents, err := format.Open(file, size, p.opts.Sheet)
	if err != nil {
		return err
	}
	s.found = append(s.found, contents.Notes...)
	if contents.CSV != nil {
		return s.openText(contents.CSV, p, ',')
	}
	if len(contents.Names) == 0 {
		return errors.New("the file has no column that can be read")
	}
	b := &batches{contents: contents}
	s.chunker, s.width, s.decimal = b, len(contents.Names), decimalMark{mark: '.', settled: true}
	if err = b.fetch(); err == io.EOF {
		return errors.New("the file has no rows")
	}
	s.sample.series = b.ahead
	return cmp.Or(err, b.split(&s.sample), s.setNames(contents.Names, s.width))
}

// batches reads a format that has typed columns. Its lines are its rows.
type batches struct {
	contents Contents
	ahead    []Series // the next batch, fetched early to know the last one
}

// fetch copies the next batch into the memory of ahead.
func (b *batches) fetch() error {
	batch, err := b.contents.Next()
	if err != nil {
		return err
	}
	if len(b.ahead) != len(batch) {
		b.ahead = make([]Series, len(batch))
	}
	for i, s := range batch {
		to := &b.ahead[i]
		*to = Series{s.name, s.kind, append(to.numbers[:0], s.numbers...), append(to.texts[:0], s.texts...)}
	}
	return nil
}

func (b *batches) next(g *grid) error {
	g.series, b.ahead = b.ahead, g.series
	err := b.fetch()
	if g.last = err == io.EOF; g.last {
		return nil
	}
	return err
}

func (b *batches) split(g *grid) error {
	g.reset()
	if len(g.series) != len(b.contents.Names) {
		return fmt.Errorf("a batch has %s, but the file has %d", counted(len(g.series), "column"), len(b.contents.Names))
	}
	g.span = g.series[0].rows()
	for _, s := range g.series {
		if s.rows() != g.span {
			return fmt.Errorf("column %q has a different number of rows from the others", s.name)
		}
	}
	for row := range g.span {
		g.addRow(row, len(g.series), row)
	}
	return nil
}
