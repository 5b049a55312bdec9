package xlsx

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// window is how much text is unzipped while the scanner is at work on as much.
const window = 256 << 10

// A scanner reads XML a tag at a time, with no allocation. Package encoding/xml would take
// several times as long as all the rest of reading a workbook.
type scanner struct {
	source io.Reader
	buffer []byte
	rest   []byte // of the buffer
	depth  int    // the elements that are open
	err    error

	// The current token lasts until the next.
	text       []byte // what came before it, as it is written
	kind       token
	name       []byte // of a tag, without its prefix; or the text of a CDATA section
	attributes []attribute
}

type token uint8

const (
	startTag token = iota
	emptyTag
	endTag
	cdata
	remark // a comment or a declaration
)

type attribute struct{ name, value []byte }

// next moves to the next token. At the end it returns false, and sets err if that is too soon.
func (s *scanner) next() bool {
	for s.err == nil {
		if at := indexByte(s.rest, '<'); at >= 0 {
			if length := s.parse(s.rest[at:]); length > 0 {
				s.text, s.rest = s.rest[:at], s.rest[at+length:]
				return true
			}
		}
		if !s.fill() {
			break
		}
	}
	if s.err == nil && s.depth != 0 {
		s.err = errDamaged
	}
	return false
}

// indexByte is bytes.IndexByte for what is often the first byte.
func indexByte(b []byte, c byte) int {
	if len(b) > 0 && b[0] == c {
		return 0
	}
	return bytes.IndexByte(b, c)
}

// fill adds to rest, and reports whether there was more.
func (s *scanner) fill() bool {
	have := len(s.rest)
	if have > maxToken {
		s.err = errLongCell
		return false
	}
	s.buffer = slices.Grow(append(s.buffer[:0], s.rest...), window)
	n, err := io.ReadAtLeast(s.source, s.buffer[have:cap(s.buffer)], 1)
	if s.rest = s.buffer[:have+n]; err != io.EOF {
		s.err = err
	}
	return n > 0
}

var errLongCell = fmt.Errorf("a cell is longer than the limit of %d MB", maxToken>>20)

// parse reads the token that b starts with, and returns its length, or zero if it goes on past b.
func (s *scanner) parse(b []byte) int {
	if len(b) < 3 {
		return 0
	}
	if b[1] == '!' || b[1] == '?' {
		return s.parseSection(b)
	}
	from, kind := 1, startTag
	if b[1] == '/' {
		from, kind = 2, endTag
	}
	i := from
	for ; i < len(b) && b[i] > ' ' && b[i] != '>' && b[i] != '/'; i++ {
		if b[i] == ':' {
			from = i + 1
		}
	}
	s.name, s.attributes = b[from:i], s.attributes[:0]
	for ; i < len(b) && b[i] != '>'; i++ {
		if b[i] == '/' {
			kind = emptyTag
		} else if b[i] > ' ' {
			i = s.parseAttribute(b, i)
		}
	}
	if i >= len(b) {
		return 0
	}
	if s.kind = kind; kind == startTag {
		s.depth++
	} else if kind == endTag {
		s.depth--
	}
	return i + 1
}

// parseAttribute reads the one at b[i], and returns the position of its closing quote.
func (s *scanner) parseAttribute(b []byte, i int) int {
	from := i
	for i < len(b) && b[i] != '=' && b[i] > ' ' {
		i++
	}
	name := b[from:i]
	for i < len(b) && b[i] != '"' && b[i] != '\'' {
		i++
	}
	for end := i + 1; end < len(b); end++ {
		if b[end] == b[i] {
			s.attributes = append(s.attributes, attribute{name, b[i+1 : end]})
			return end
		}
	}
	return len(b)
}

func (s *scanner) parseSection(b []byte) int {
	start, end := "<!", ">"
	switch s.kind = remark; {
	case b[1] == '?':
		end = "?>"
	case b[2] == '-':
		end = "-->"
	case b[2] == '[':
		s.kind, start, end = cdata, "<![CDATA[", "]]>"
	}
	inner, _, whole := bytes.Cut(b[min(len(start), len(b)):], []byte(end))
	if s.name = inner; !whole {
		return 0
	}
	return len(start) + len(inner) + len(end)
}

// opens reports whether the token starts an element of the given name.
func (s *scanner) opens(name string) bool { return s.kind <= emptyTag && string(s.name) == name }

// enter returns what to pass to within, to read the inside of the element that has just started.
func (s *scanner) enter() (depth int) {
	if s.kind == emptyTag {
		return s.depth + 1
	}
	return s.depth
}

// within moves to the next token, and reports whether it is still inside an element.
func (s *scanner) within(depth int) bool { return s.depth >= depth && s.next() && s.depth >= depth }

// raw returns an attribute of the current tag as it is written, or nil.
func (s *scanner) raw(name string) []byte {
	for i := range s.attributes {
		if a := &s.attributes[i]; string(a.name) == name {
			return a.value
		}
	}
	return nil
}

// attribute returns the text of an attribute of the current tag.
func (s *scanner) attribute(name string) string { return string(unescape(nil, s.raw(name))) }

// appendText appends the text in the element that has just started, and moves to its end.
func (s *scanner) appendText(dst []byte) []byte {
	for depth := s.enter(); s.depth >= depth && s.next(); {
		if dst = unescape(dst, s.text); s.kind == cdata {
			dst = append(dst, s.name...)
		}
		if len(dst) > maxToken {
			s.err = errLongCell
		}
	}
	return dst
}
