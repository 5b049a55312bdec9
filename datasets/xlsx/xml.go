package xlsx

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
)

// window is how much of a part is unzipped at a time.
const window = 64 << 10

func newDecoder(text io.Reader) *xml.Decoder {
	d := xml.NewDecoder(bufio.NewReaderSize(text, window))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // UTF-16 is already converted
	return d
}

// A scanner walks a large part, in which it holds one token at a time.
type scanner struct {
	decoder *xml.Decoder
	source  io.Reader
	pending int // bytes read since the last token

	token xml.Token
	depth int   // the elements that are open
	err   error // once set, there are no more tokens
}

// newScanner starts within the root element.
func newScanner(source io.Reader) *scanner {
	s := &scanner{source: source}
	s.decoder = newDecoder(s)
	for s.depth <= 0 && s.next() {
	}
	return s
}

var errLongCell = fmt.Errorf("a cell is longer than the limit of %d MB", maxToken>>20)

// Read feeds the decoder, which by itself would gather a token of any length.
func (s *scanner) Read(p []byte) (int, error) {
	if s.pending > maxToken {
		return 0, errLongCell
	}
	n, err := s.source.Read(p)
	s.pending += n
	return n, err
}

func (s *scanner) next() bool {
	if s.err != nil {
		return false
	}
	var err error
	s.token, err = s.decoder.RawToken()
	switch s.pending = 0; s.token.(type) {
	case xml.StartElement:
		s.depth++
	case xml.EndElement:
		s.depth--
	}
	if s.err = damaged(err); err == errLongCell {
		s.err = err
	}
	return err == nil
}

// children yields the elements directly within the one that has just started, and passes
// over whatever the caller does not read of them.
func (s *scanner) children() iter.Seq[xml.StartElement] {
	return func(yield func(xml.StartElement) bool) {
		for depth := s.depth; s.next() && s.depth >= depth; {
			if e, ok := s.token.(xml.StartElement); ok && s.depth == depth+1 && !yield(e) {
				return
			}
		}
	}
}

// appendText appends the text in the element that has just started.
func (s *scanner) appendText(dst []byte) []byte {
	for depth := s.depth; s.next() && s.depth >= depth; {
		if text, ok := s.token.(xml.CharData); ok {
			if dst = append(dst, text...); len(dst) > maxToken {
				s.err = errLongCell
			}
		}
	}
	return dst
}

// attribute returns the value of one that has no prefix.
func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name == (xml.Name{Local: name}) {
			return a.Value
		}
	}
	return ""
}
