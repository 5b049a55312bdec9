package source

import (
	"bufio"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
)

// errSurveyed ends a reading that was only for the names of the columns.
var errSurveyed = errors.New("the file must be opened again")

// openJSON opens JSON lines, or an array of objects. Its columns are the names of all the rows. Unless the
// sample may stand for those, the first reading is a survey of them.
func (s *File) openJSON(text io.Reader, p *Settings) error {
	known := s.input.surveyed
	rows := &jsonScanner{tokens: format.NewScanner(text, chunk.MaxRowBytes)}
	rows.tokens.Split(splitJSON)
	if known == nil && !p.MayGuess {
		return s.surveyJSON(rows, p)
	}
	r := &records{source: s, scan: rows.scan, size: p.ChunkBytes}
	r.takeSample()
	if known == nil {
		known, p.Guessed = newJSONReader(nil), true
		for _, row := range r.sampled {
			_ = known.readRow(parse.View(row.text), nil) // a fault comes again
		}
	}
	fields, lists := known.assignColumns()
	if lists != nil {
		s.Found = append(s.Found, "the lists in "+words.QuoteList(lists, 3)+" left out")
	}
	r.blank, r.respell = make([]string, len(fields)), func(g *chunk.Grid) error {
		reader := newJSONReader(known.named)
		err := g.Respell(r.blank, reader.readRow)
		if reader.contradicts() || g.Last && rows.isOneObject(known, p) {
			return errChanged
		}
		return err
	}
	return r.open(fields)
}

func (s *File) surveyJSON(rows *jsonScanner, p *Settings) error {
	for reader := newJSONReader(nil); p.Ctx.Err() == nil; {
		row, err := rows.scan()
		switch {
		case err == io.EOF && rows.isOneObject(reader, p):
			return errors.New(`this is one JSON object, not a table; write each row as an object, as pandas does with orient="records"`)
		case err == io.EOF:
			s.input.surveyed = reader
			return errSurveyed
		case err != nil:
			return err
		}
		if err := reader.readRow(parse.View(row.text), nil); err != nil {
			return &chunk.LineError{Line: row.line, Message: err.Error()}
		}
	}
	return p.Ctx.Err()
}

// A jsonScanner finds the rows of JSON, and does not look into them.
type jsonScanner struct {
	tokens  *bufio.Scanner
	line    int
	inArray bool
	bare    int // the rows so far outside any array
}

func (s *jsonScanner) scan() (record, error) {
	for s.tokens.Scan() {
		token, line := s.tokens.Bytes(), s.line
		s.line += strings.Count(parse.View(token), "\n")
		switch c := token[0]; {
		case c == '{':
			if !s.inArray {
				s.bare++
			}
			return record{token, line}, nil
		case c == '[' && !s.inArray, c == ']' && s.inArray:
			s.inArray = !s.inArray
		case c != ',' && c != ':' && !isJSONSpace(c):
			return record{}, &chunk.LineError{Line: line, Message: "this row is not JSON, or is a lone value; a row must be an object"}
		}
	}
	if s.inArray && s.tokens.Err() == nil {
		return record{}, &chunk.LineError{Line: s.line, Message: errCutOffJSON.Error()}
	}
	return record{}, scanError(s.tokens, s.line)
}

// isOneObject reports whether the whole text was a document. One row is a table only if it is flat, is
// part of more, or is to be predicted.
func (s *jsonScanner) isOneObject(r *jsonReader, p *Settings) bool {
	return s.bare == 1 && len(p.Expected) == 0 && !p.Several && slices.ContainsFunc(r.found, func(m *member) bool { return m.list || m.object })
}

// splitJSON makes a token of each outermost object, and of each byte between them.
func splitJSON(data []byte, atEOF bool) (length int, token []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	if data[0] != '{' {
		return 1, data[:1], nil
	}
	length = enclosedLength(data)
	switch {
	case length > 0:
		return length, data[:length], nil
	case atEOF:
		return len(data), data, nil
	}
	return 0, nil, nil
}

// enclosedLength returns the length of the list or object that text starts with, or 0 if it has no end.
// It works on bit masks, as simdjson does (Langdale and Lemire 2019), since one thread does it for every row.
func enclosedLength(text []byte) int {
	const words = 4
	var quotes, backslashes, opening, closing [words]uint64
	var escaped, inside uint64 // as the word before leaves them
	for from, depth := 0, 0; from < len(text); from += 64 * words {
		part := text[from:]
		if len(part) < 64*words {
			var padded [64 * words]byte
			copy(padded[:], part)
			part = padded[:]
		}
		kernel.MatchBytes(quotes[:], part, '"', '"')
		kernel.MatchBytes(backslashes[:], part, '\\', '\\')
		kernel.MatchBytes(opening[:], part, '{', '[')
		kernel.MatchBytes(closing[:], part, '}', ']')
		for w := range words {
			var carry uint64
			for b := backslashes[w] &^ escaped; b != 0; b &= (b - 1) &^ escaped {
				escaped, carry = escaped|(b&-b)<<1, (b&-b)>>63
			}
			inside, escaped = oddSoFar(quotes[w]&^escaped)^-(inside>>63), carry
			for b := (opening[w] | closing[w]) &^ inside; b != 0; b &= b - 1 {
				if opening[w]&b&-b != 0 {
					depth++
				} else if depth--; depth == 0 {
					return from + 64*w + bits.TrailingZeros64(b) + 1
				}
			}
		}
	}
	return 0
}

// oddSoFar sets each bit up to which a mask has an odd number of them.
func oddSoFar(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}
