package datasets

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An input is a file or a stream that can be read from its start more than once.
type input struct {
	name   string
	path   string            // of a regular file, which is open only while it is read
	data   *io.SectionReader // or else what the caller holds
	stream *spool            // or else a stream
	size   int64             // zero if unknown
}

// pathInputs checks every path before any is read.
func pathInputs(ctx context.Context, paths []string) ([]*input, error) {
	if len(paths) == 0 {
		return nil, errors.New("datasets: no file to read")
	}
	inputs := make([]*input, len(paths))
	for i, path := range paths {
		if path == "-" {
			inputs[i] = readerInput(ctx, os.Stdin, "standard input")
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, fileError(path, err)
		case info.IsDir():
			return nil, fmt.Errorf("%s is a directory; name the files in it", path)
		case info.Mode().IsRegular():
			inputs[i] = &input{name: path, path: path, size: info.Size()}
		default:
			inputs[i] = &input{name: path, stream: newSpool(ctx, nil, path)}
		}
	}
	return inputs, nil
}

func readerInput(ctx context.Context, r io.Reader, name string) *input {
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		start, err1 := file.Seek(0, io.SeekCurrent)
		end, err2 := file.Seek(0, io.SeekEnd)
		if err1 == nil && err2 == nil && end > start {
			return &input{name: name, data: io.NewSectionReader(file, start, end-start), size: end - start}
		}
	}
	return &input{name: name, stream: newSpool(ctx, r, "")}
}

// An opening is one reading of an input.
type opening struct {
	*bufio.Reader
	random  io.ReaderAt  // nil for a stream
	done    atomic.Int64 // bytes taken from the input
	closers []func()
}

// open starts to read the input from its first byte.
func (in *input) open() (*opening, error) {
	o := new(opening)
	var r io.Reader
	switch {
	case in.stream != nil:
		r = in.stream.rewind()
	case in.data != nil:
		r, o.random = io.NewSectionReader(in.data, 0, in.size), in.data
	default:
		file, err := os.Open(in.path)
		if err != nil {
			return nil, err
		}
		r, o.random = file, file
		o.onClose(file)
	}
	size := int64(64 << 10)
	if in.size > 0 {
		size = min(size, in.size)
	}
	o.Reader = bufio.NewReaderSize(countingReader{r, &o.done}, int(size))
	return o, nil
}

func (o *opening) onClose(c io.Closer) {
	o.closers = append(o.closers, func() { _ = c.Close() }) // nothing was written
}

func (o *opening) close() {
	for i := len(o.closers) - 1; i >= 0; i-- {
		o.closers[i]()
	}
}

func (o *opening) startsWith(magic string) bool {
	start, _ := o.Peek(len(magic)) // a failure comes back at the next read
	return bytes.Equal(start, []byte(magic))
}

// decompress looks through gzip or zstd, if the input has either.
func (o *opening) decompress() error {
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
	o.Reader, o.random = bufio.NewReaderSize(decompressor{r}, 64<<10), nil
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

// decode returns the input as UTF-8, which is validated later, chunk by chunk.
func decode(r io.Reader, encoding string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(strings.TrimSuffix(strings.ToLower(encoding), "-sig"))
		if err != nil {
			return nil, fmt.Errorf("--encoding %s is unknown; try windows-1252, latin1, utf-16 or shift_jis", quote(encoding))
		}
		if named != unicode.UTF8 { // whose decoder would hide invalid text
			decoder = named.NewDecoder()
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}

type countingReader struct {
	io.Reader
	done *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.done.Add(int64(n))
	return n, err
}
