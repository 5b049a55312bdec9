package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"iter"

	"github.com/descent/descent/datasets/internal/format"
)

// A scanner walks the tags of a part that has the cells, or their texts. It is here because
// encoding/xml, which allocates every name and value, makes the whole read five times as slow.
type scanner struct {
	tokens  *bufio.Scanner
	textEnd int // where the current token's text ends, and its markup begins

	name, rest []byte // of the last start tag: its name without a prefix, and what follows that
	depth      int    // the elements that are open
	empty      bool   // the last tag was also its element's end, which is still to be counted
	err        error  // once set, there are no more tokens
}

var errLongCell = fmt.Errorf("a cell is longer than the limit of %d MB", maxCell>>20)

func newScanner(part io.Reader) *scanner {
	s := &scanner{tokens: format.NewScanner(part, maxCell)}
	s.tokens.Split(s.split)
	return s
}

// split makes a token of any text, and the tag or other markup that follows it.
func (s *scanner) split(data []byte, _ bool) (length int, token []byte, err error) {
	s.textEnd = bytes.IndexByte(data, '<')
	if s.textEnd < 0 {
		return 0, nil, nil
	}
	length = markupLength(data[s.textEnd:])
	if length == 0 {
		return 0, nil, nil
	}
	return s.textEnd + length, data[:s.textEnd+length], nil
}

const startOfCDATA = "<![CDATA["

// markupLength returns the length of the markup that data starts with, or 0 if it is not all there.
func markupLength(data []byte) int {
	if len(data) > 1 && (data[1] == '!' || data[1] == '?') {
		for _, ends := range [][2]string{{"<!--", "-->"}, {startOfCDATA, "]]>"}, {"<?", "?>"}} {
			if bytes.HasPrefix(data, []byte(ends[0])) {
				if before, _, found := bytes.Cut(data, []byte(ends[1])); found {
					return len(before) + len(ends[1])
				}
				return 0
			}
		}
	}
	for i := 1; i < len(data); i++ {
		switch c := data[i]; c {
		case '>':
			return i + 1
		case '"', '\'':
			for i++; i < len(data) && data[i] != c; {
				i++
			}
		}
	}
	return 0
}

// advance reads a token. It returns the text in it, and whether its markup starts an element.
func (s *scanner) advance() (text []byte, starts bool) {
	if s.empty {
		s.depth, s.empty = s.depth-1, false
		return nil, false
	}
	if !s.tokens.Scan() {
		s.stop()
		return nil, false
	}
	token := s.tokens.Bytes()
	text, tag := token[:s.textEnd], token[s.textEnd+1:len(token)-1]
	switch token[s.textEnd+1] {
	case '/':
		s.depth--
		return text, false
	case '!', '?':
		if bytes.HasPrefix(token[s.textEnd:], []byte(startOfCDATA)) {
			return token, false
		}
		return text, false
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' ' && tag[end] != '/'; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.rest, s.depth, s.empty = tag[start:end], tag[end:], s.depth+1, token[len(token)-2] == '/'
	return text, true
}

// stop records why the tokens have run out.
func (s *scanner) stop() {
	switch err := s.tokens.Err(); {
	case err == bufio.ErrTooLong:
		s.err = errLongCell
	case err == nil && s.depth == 0:
		s.err = io.EOF
	default:
		s.err = damaged(cmp.Or(err, io.ErrUnexpectedEOF))
	}
}

// nextWithin moves to the next element that lies within the open one at some depth, however deep.
// Depth 0 is the whole part.
func (s *scanner) nextWithin(depth int) bool {
	for s.err == nil && s.depth >= depth {
		if _, starts := s.advance(); starts {
			return true
		}
	}
	return false
}

// appendText appends the text of the element that has just started, and moves to its end.
func (s *scanner) appendText(dst []byte) []byte {
	for depth := s.depth; s.err == nil && s.depth >= depth; {
		text, _ := s.advance()
		dst = s.appendUnescaped(dst, text)
		if len(dst) > maxCell {
			s.err = errLongCell
		}
	}
	return dst
}

// appendUnescaped leaves references, CDATA and line ends to encoding/xml.
func (s *scanner) appendUnescaped(dst, text []byte) []byte {
	if !bytes.ContainsAny(text, "&<\r") {
		return append(dst, text...)
	}
	for d := xml.NewDecoder(bytes.NewReader(text)); ; {
		token, err := d.RawToken()
		if err != nil {
			if err != io.EOF {
				s.err = damaged(err)
			}
			return dst
		}
		plain, _ := token.(xml.CharData)
		dst = append(dst, plain...)
	}
}

// attributes yields the names and values in the last start tag. They last until the scanner moves on.
func (s *scanner) attributes() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		rest, start, end := s.rest, 0, 0 // where the last name lies
		for i := 0; i < len(rest); i++ {
			switch c := rest[i]; {
			case c == '"' || c == '\'':
				from := i + 1
				for i++; i < len(rest) && rest[i] != c; {
					i++
				}
				if !yield(rest[start:end], rest[from:i]) {
					return
				}
			case c > ' ' && c != '=':
				if end != i {
					start = i
				}
				end = i + 1
			}
		}
	}
}

// attribute returns the value of one, or nil.
func (s *scanner) attribute(wanted string) []byte {
	for name, value := range s.attributes() {
		if string(name) == wanted {
			return value
		}
	}
	return nil
}
