package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// libsvm reads lines such as "+1 3:0.5 17:2". The labels become the grid's one column.
type libsvm struct{ *cutter }

// isLIBSVM reports whether the first lines are labels and index:value pairs.
func isLIBSVM(text []byte) bool {
	for range sniffRows {
		var line []byte
		line, text = cutLine(text)
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := strings.Fields(view(line[:min(len(line), 200)]))
		if len(words) > 0 && !strings.Contains(words[0], ":") {
			if _, length := kernel.ScanDecimal(words[0], '.'); length < len(words[0]) {
				return false
			}
			words = words[1:]
		}
		if len(words) > 0 {
			index, value, _ := strings.Cut(words[0], ":")
			_, length := kernel.ScanDecimal(value, '.')
			return (index == "qid" || index != "" && strings.Trim(index, "0123456789") == "") && length > 0 && length == len(value)
		}
	}
	return false
}

func (s *source) openLIBSVM(h *head, p *plan) error {
	s.chunker, s.sparse, s.width = libsvm{h.cutter(0, p)}, true, 1
	s.decimal = decimalMark{mark: '.', settled: true}
	return s.setNames([]string{labelName}, 1)
}

func (libsvm) split(g *grid) error {
	g.reset()
	g.sparse.Sparse = storage.Sparse{Start: append(g.sparse.Start[:0], 0), Index: g.sparse.Index[:0], Value: g.sparse.Value[:0]}
	for rest := g.text[margin:]; len(rest) > 0; g.span++ {
		at := len(g.text) - len(rest)
		var line []byte
		line, rest = cutLine(rest)
		if comment := bytes.IndexByte(line, '#'); comment >= 0 {
			line = line[:comment]
		}
		text := view(line)
		start := skipSpaces(text, 0)
		if start == len(text) {
			continue
		}
		end := start + len(firstWord(text[start:]))
		if strings.Contains(text[start:end], ":") {
			end = start // a row to predict may lack its label
		}
		if err := g.sparse.addPairs(text[end:]); err != nil {
			return &lineError{g.span, err.Error()}
		}
		g.addRow(len(g.marks), 1, g.span)
		g.marks = append(g.marks, int32(at+start-1), int32(at+end))
	}
	return nil
}

func skipSpaces(s string, i int) int {
	for i < len(s) && (s[i] == ' ' || s[i] == '\t') {
		i++
	}
	return i
}

func firstWord(s string) string {
	for i := range len(s) {
		if s[i] == ' ' || s[i] == '\t' {
			return s[:i]
		}
	}
	return s
}

// addPairs adds a row of index:value pairs.
func (s *sparseRows) addPairs(pairs string) error {
	for i := skipSpaces(pairs, 0); i < len(pairs); i = skipSpaces(pairs, i) {
		index, colon := uint64(0), i
		for ; colon < len(pairs) && isDigit(pairs[colon]) && index <= maxSparseIndex; colon++ {
			index = 10*index + uint64(pairs[colon]-'0')
		}
		if index > maxSparseIndex {
			return fmt.Errorf("the index in %s is above the limit of %d", quote(firstWord(pairs[i:])), maxSparseIndex)
		}
		if colon == i || colon == len(pairs) || pairs[colon] != ':' {
			if !strings.HasPrefix(pairs[i:], "qid:") {
				return notPair(pairs[i:])
			}
			i += len(firstWord(pairs[i:]))
			continue
		}
		value, length := kernel.ScanDecimal(pairs[colon+1:], '.')
		end := colon + 1 + length
		if length == 0 || math.IsInf(value, 0) || end < len(pairs) && pairs[end] != ' ' && pairs[end] != '\t' {
			return notPair(pairs[i:])
		}
		s.Index, s.Value, i = append(s.Index, int32(index)), append(s.Value, value), end
	}
	return s.endRow()
}

func notPair(s string) error {
	return errors.New(quote(firstWord(s)) + " is not an index and a finite value, such as 3:0.5")
}
