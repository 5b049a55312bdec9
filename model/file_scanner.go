package model

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unsafe"

	"github.com/descent/descent/internal/kernel"
)

const (
	scanWindow = 256 << 10 // bytes that are read, or let go, at once
	lookahead  = 1 << 10   // is longer than any number
	numberSlab = 1 << 15
)

// A scanner reads JSON from a stream, of which it holds the start and a window. Once it has
// failed it moves no further.
type scanner struct {
	source  io.Reader
	readErr error // io.EOF at the end

	text   []byte
	at     int
	failed bool
	// Text that has been scanned is dropped from the place kept on, and only its lines are counted.
	kept, droppedLines int
	dropped            bool

	key     []byte
	numbers []float64 // the slab from which lists are cut
}

// read appends up to n bytes to the text, and reports whether there were any.
func (s *scanner) read(n int) bool {
	if s.readErr != nil {
		return false
	}
	held := len(s.text)
	s.text = slices.Grow(s.text, n)
	n, s.readErr = io.ReadFull(s.source, s.text[held:held+n])
	if s.text = s.text[:held+n]; errors.Is(s.readErr, io.ErrUnexpectedEOF) {
		s.readErr = io.EOF
	}
	return n > 0
}

// readMore doubles the text, so that looking through it after each call takes linear time.
func (s *scanner) readMore() bool { return s.read(max(4*lookahead, len(s.text))) }

// peek returns the next byte, or 0 at the end. A number that starts there is then whole.
func (s *scanner) peek() byte {
	if len(s.text)-s.at < lookahead && s.readErr == nil {
		s.slide()
	}
	if s.at == len(s.text) {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) slide() {
	if s.at-s.kept > scanWindow {
		s.droppedLines += bytes.Count(s.text[s.kept:s.at], []byte("\n"))
		s.text, s.at, s.dropped = slices.Delete(s.text, s.kept, s.at), s.kept, true
	}
	s.read(min(scanWindow, 4*lookahead+len(s.text)))
}

// line returns the number of the line that the scanner has reached.
func (s *scanner) line() int { return 1 + s.droppedLines + bytes.Count(s.text[:s.at], []byte("\n")) }

// object calls member with each key, which it must use before it reads the value.
func (s *scanner) object(member func(key []byte)) {
	s.list('{', '}', func() {
		key := s.quoted()
		s.expect(':')
		member(key)
	})
}

func (s *scanner) list(opening, closing byte, item func()) {
	if s.expect(opening); s.accept(closing) {
		return
	}
	for more := !s.failed; more; more = s.accept(',') {
		item()
	}
	s.expect(closing)
}

func (s *scanner) numberList() []float64 {
	s.list('[', ']', func() {
		if len(s.numbers) == cap(s.numbers) {
			s.numbers = append(make([]float64, 0, max(2*len(s.numbers), min(numberSlab, len(s.text)/4+1))), s.numbers...)
		}
		s.numbers = append(s.numbers, s.number())
	})
	list := slices.Clip(s.numbers)
	s.numbers = s.numbers[len(list):]
	return list
}

func (s *scanner) number() float64 {
	s.skipSpace()
	rest := s.text[s.at:]
	v, length := kernel.ScanDecimal(unsafe.String(unsafe.SliceData(rest), len(rest)), '.')
	s.at, s.failed = s.at+length, length == 0 || !kernel.Finite(v)
	return v
}

// quoted returns a string as the file spells it, in memory that lasts until the next.
func (s *scanner) quoted() []byte {
	s.key = s.key[:0]
	escaped := false
	for s.expect('"'); !s.failed; s.at++ {
		c := s.peek()
		if s.failed = c < ' '; s.failed {
			break
		}
		if c == '"' && !escaped {
			s.at++
			break
		}
		s.key, escaped = append(s.key, c), c == '\\' && !escaped
	}
	return s.key
}

func (s *scanner) expect(c byte) { s.failed = !s.accept(c) }

func (s *scanner) accept(c byte) bool {
	if s.failed || s.skipSpace() != c {
		return false
	}
	s.at++
	return true
}

// skipSpace is peek at the next byte that is not space.
func (s *scanner) skipSpace() byte {
	for ; ; s.at++ {
		if c := s.peek(); c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
}
