package source

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// An Input is a file or a stream that can be read from its start more than once.
type Input struct {
	Name   string
	path   string            // of a regular file, which is open only while it is read
	Data   *io.SectionReader // or else what the caller holds
	Stream *spool            // or else a stream
	Size   int64             // zero if unknown
	parts  []part

	surveyed *jsonReader // that has seen all its rows
}

// forget stops the copying of a stream that will not be read again.
func (in *Input) forget(p *Settings) {
	if in.Stream != nil && p.Once {
		in.Stream.forget.Store(true)
	}
}

func ReaderInput(ctx context.Context, r io.Reader, name string) *Input {
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		start, err1 := file.Seek(0, io.SeekCurrent)
		end, err2 := file.Seek(0, io.SeekEnd)
		if err1 == nil && err2 == nil && end > start {
			return &Input{Name: name, Data: io.NewSectionReader(file, start, end-start), Size: end - start}
		}
	}
	return &Input{Name: name, Stream: newSpool(ctx, r, "")}
}

// A RawFile is one reading of an input.
type RawFile struct {
	*bufio.Reader
	Random  io.ReaderAt  // nil for a stream
	Done    atomic.Int64 // bytes taken from the input
	closers []io.Closer
}

// open starts to read the input from its first byte.
func (in *Input) open() (*RawFile, error) {
	o := new(RawFile)
	var r io.Reader
	switch {
	case in.Stream != nil:
		r = in.Stream.rewind()
	case in.Data != nil:
		r, o.Random = io.NewSectionReader(in.Data, 0, in.Size), in.Data
	default:
		file, err := os.Open(in.path)
		if err != nil {
			return nil, err
		}
		r, o.Random = file, file
		o.onClose(file)
	}
	size := int64(64 << 10)
	if in.Size > 0 {
		size = min(size, in.Size)
	}
	o.Reader = bufio.NewReaderSize(&countingReader{Reader: r, done: &o.Done, left: in.Size}, int(size))
	return o, nil
}

func (o *RawFile) onClose(c io.Closer) { o.closers = append(o.closers, c) }

func (o *RawFile) Close() {
	for _, c := range slices.Backward(o.closers) {
		_ = c.Close() // nothing was written
	}
}

// startsWith compares the first bytes with some, among which ? stands for any.
func (o *RawFile) startsWith(magic string) bool {
	start, _ := o.Peek(len(magic)) // a failure comes back at the next read
	return slices.EqualFunc(start, []byte(magic), func(c, m byte) bool { return c == m || m == '?' })
}

// decompress looks through gzip or zstd, if the input has either.
func (o *RawFile) decompress() error {
	var r io.ReadCloser
	switch {
	case o.startsWith("\x1f\x8b"):
		z, err := gzip.NewReader(o.Reader)
		if err != nil {
			return compressionError(err)
		}
		r = z
	case o.startsWith("\x28\xb5\x2f\xfd"), o.startsWith("\x50\x2a\x4d\x18"):
		z, err := zstd.NewReader(o.Reader)
		if err != nil {
			return err
		}
		r = z.IOReadCloser()
	default:
		return nil
	}
	o.onClose(r)
	o.Reader, o.Random = bufio.NewReaderSize(decompressor{r}, 64<<10), nil
	return nil
}

// A decompressor keeps a cut-off archive from passing for a short read.
type decompressor struct{ io.Reader }

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	return n, compressionError(err)
}

func compressionError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is cut off")
	}
	return err
}

// A countingReader tells the progress, and keeps a file that shrinks from passing for a short one.
type countingReader struct {
	io.Reader
	done *atomic.Int64
	left int64 // the bytes that are still due
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.done.Add(int64(n))
	c.left -= int64(n)
	if err == io.EOF && c.left > 0 {
		err = errChanged
	}
	return n, err
}

func CloseInputs(inputs []*Input) {
	for _, in := range inputs {
		if in.Stream != nil {
			in.Stream.close()
		}
	}
}
