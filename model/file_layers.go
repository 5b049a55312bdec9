package model

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
)

// The layers are nearly all of a large file, so they are written and read here, as a stream
// and several times as fast as package json would. Their layout is
//
//	[{"bias": [1, 2], "rows": [{"input": "age", "weights": [3, 4]}, …]}, …]
//
// where "input" names a row of the first layer for a human reader, and is not read.

// writeLayers writes the layers, indented as a member of the outermost object. Errors wait in w.
func writeLayers(w *bufio.Writer, layers []Layer, inputs []datasets.Input) {
	line := []byte("[")
	for i, layer := range layers {
		line = append(comma(line, i), "\n    {\n      \"bias\": "...)
		line = append(appendNumbers(line, layer.Bias), ",\n      \"rows\": ["...)
		for j, weights := range layer.Weights {
			line = append(comma(line, j), "\n        {"...)
			if i == 0 {
				line = append(appendString(append(line, `"input": `...), inputs[j].Name), ", "...)
			}
			line = append(appendNumbers(append(line, `"weights": `...), weights), '}')
			w.Write(line)
			line = line[:0]
		}
		line = append(line, "\n      ]\n    }"...)
	}
	w.Write(append(line, "\n  ]"...))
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

// cutLayers reads a file's layers, and returns the file with null in their place. If they go
// wrong early it returns the whole file, which may yet prove to be cut off or newer, and if late nil.
func (s *scanner) cutLayers() (rest []byte, layers []Layer, err error) {
	start := -1
	for start < 0 && s.readMore() {
		start = layersStart(s.text)
	}
	if start < 0 {
		return s.text, nil, damaged(errors.New("it has no layers"))
	}
	s.at, s.kept = start, start
	s.list('[', ']', func() { layers = append(layers, s.layer()) })
	for s.readMore() {
	}
	if !s.failed {
		return slices.Concat(s.text[:start], []byte("null"), s.text[s.at:]), layers, nil
	}
	if err = damaged(fmt.Errorf("the layers go wrong on line %d", s.line())); !s.dropped {
		return s.text, nil, err
	}
	if !bytes.Contains(s.text[s.at:], []byte("}")) {
		err = errCutOff
	}
	return nil, nil, err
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
