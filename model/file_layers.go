package model

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/descent/descent/datasets"
)

// The layers are nearly all of a large file, so they are written and read here, several
// times as fast as package json would. Their layout is
//
//	[{"bias": [1, 2], "rows": [{"input": "age", "weights": [3, 4]}, …]}, …]
//
// where "input" names a row of the first layer for a human reader, and is not read.

// appendLayers appends the layers, indented as a member of the outermost object.
func appendLayers(out []byte, layers []Layer, inputs []datasets.Input) []byte {
	out = append(out, '[')
	for i, layer := range layers {
		out = append(comma(out, i), "\n    {\n      \"bias\": "...)
		out = append(appendNumbers(out, layer.Bias), ",\n      \"rows\": ["...)
		for j, weights := range layer.Weights {
			out = append(comma(out, j), "\n        {"...)
			if i == 0 {
				out = append(appendString(append(out, `"input": `...), inputs[j].Name), ", "...)
			}
			out = append(appendNumbers(append(out, `"weights": `...), weights), '}')
		}
		out = append(out, "\n      ]\n    }"...)
	}
	return append(out, "\n  ]"...)
}

func comma(out []byte, position int) []byte {
	if position > 0 {
		return append(out, ',')
	}
	return out
}

// appendNumbers writes the fewest digits that give back every bit.
func appendNumbers(out []byte, numbers []float64) []byte {
	out = append(out, '[')
	for k, v := range numbers {
		if k > 0 {
			out = append(out, ", "...)
		}
		out = strconv.AppendFloat(out, v, 'g', -1, 64)
	}
	return append(out, ']')
}

func appendString(out []byte, s string) []byte {
	out = append(out, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r < ' ':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return append(out, '"')
}

// cutLayers reads the layers of a file, and returns the file with null in their place.
// If it cannot, it returns the whole file, which may yet prove to be cut off or newer.
func cutLayers(text []byte) (rest []byte, layers []Layer, err error) {
	start := layersStart(text)
	if start < 0 {
		return text, nil, errors.New("it has no layers")
	}
	s := &scanner{text: text, at: start}
	s.list('[', ']', func() { layers = append(layers, s.layer()) })
	if s.failed {
		return text, nil, fmt.Errorf("the layers go wrong on line %d", 1+bytes.Count(text[:s.at], []byte("\n")))
	}
	return bytes.Join([][]byte{text[:start], text[s.at:]}, []byte("null")), layers, nil
}

// layersStart returns where the value of the outermost object's "layers" starts, or -1.
func layersStart(text []byte) int {
	depth := 0
	for at, c := range punctuation(text) {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ':':
			if depth == 1 && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(`"layers"`)) {
				return at + 1
			}
		}
	}
	return -1
}

// A scanner reads JSON from a position on. Once it has failed it moves no further.
type scanner struct {
	text    []byte
	at      int
	failed  bool
	numbers []float64 // the slab from which lists are cut
}

func (s *scanner) layer() (layer Layer) {
	s.object(func(key []byte) {
		switch string(key) {
		case "bias":
			layer.Bias = s.numberList()
		case "rows":
			s.list('[', ']', func() { layer.Weights = append(layer.Weights, s.row()) })
		default:
			s.failed = true
		}
	})
	return layer
}

func (s *scanner) row() (weights []float64) {
	s.object(func(key []byte) {
		switch string(key) {
		case "input":
			s.quoted()
		case "weights":
			weights = s.numberList()
		default:
			s.failed = true
		}
	})
	return weights
}

func (s *scanner) object(member func(key []byte)) {
	s.list('{', '}', func() {
		key := s.quoted()
		s.expect(':')
		member(key)
	})
}

func (s *scanner) numberList() []float64 {
	const slab = 1 << 14
	if len(s.numbers) > slab {
		s.numbers = make([]float64, 0, 2*slab)
	}
	first := len(s.numbers)
	s.list('[', ']', func() { s.numbers = append(s.numbers, s.number()) })
	return s.numbers[first:len(s.numbers):len(s.numbers)]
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

func (s *scanner) number() float64 {
	s.skipSpace()
	start := s.at
	for s.at < len(s.text) && s.text[s.at] > ' ' && s.text[s.at] != ',' && s.text[s.at] != ']' {
		s.at++
	}
	v, err := strconv.ParseFloat(string(s.text[start:s.at]), 64)
	s.failed = err != nil || !finite(v)
	return v
}

// quoted returns a string as the file spells it.
func (s *scanner) quoted() []byte {
	s.expect('"')
	for end := s.at; end < len(s.text) && !s.failed; end++ {
		switch s.text[end] {
		case '\\':
			end++
		case '"':
			start := s.at
			s.at = end + 1
			return s.text[start:end]
		}
	}
	s.failed = true
	return nil
}

func (s *scanner) expect(c byte) { s.failed = !s.accept(c) }

func (s *scanner) accept(c byte) bool {
	if s.failed {
		return false
	}
	if s.skipSpace(); s.at == len(s.text) || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) && (s.text[s.at] == ' ' || s.text[s.at] == '\n' || s.text[s.at] == '\r' || s.text[s.at] == '\t') {
		s.at++
	}
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
