package format

import (
	"bufio"
	"io"
)

// NewScanner returns a scanner of tokens of at most limit bytes. It fills its buffer at every read,
// or a long token that a decoder hands over in small parts would be searched anew for each.
func NewScanner(r io.Reader, limit int) *bufio.Scanner {
	s := bufio.NewScanner(fullReader{r})
	s.Buffer(make([]byte, 64<<10), limit)
	return s
}

type fullReader struct{ io.Reader }

func (r fullReader) Read(p []byte) (int, error) { return ReadFull(r.Reader, p) }

// ReadFull is [io.ReadFull], but returns the reader's own error. So an early end is io.EOF, and can
// be told from a cut-off archive.
func ReadFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}
