package source

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/sniff"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
)

// libsvm reads lines such as "+1 3:0.5 17:2". The labels become the grid's one column.
type libsvm struct{ *chunk.Cutter }

// isLIBSVM reports whether the first lines are labels and index:value pairs. A pair such as 12:30 may
// be a time, and is one if a plain cell follows it or if any is padded, as 09:30 and 12:05 are.
func isLIBSVM(text []byte) (paired bool) {
	const mostWords = 20 // which end well before a long line is cut
	for range sniff.SniffRows {
		var line []byte
		line, text = chunk.CutLine(text)
		line, _, _ = bytes.Cut(line, []byte("#"))
		words := strings.Fields(strings.ReplaceAll(parse.View(line[:min(len(line), 200)]), ", ", ","))
		if len(words) > 0 && !strings.Contains(words[0], ":") {
			if _, length := kernel.ScanDecimal(words[0], '.'); length < len(words[0]) && !isLabels(words[0]) {
				return paired
			}
			words = words[1:]
		}
		for _, word := range words[:min(len(words), mostWords)] {
			index, value, _ := strings.Cut(word, ":")
			if !clockTime.MatchString(word) {
				_, length := kernel.ScanDecimal(value, '.')
				return (index == "qid" || index != "" && strings.Trim(index, "0123456789") == "") && length > 0 && length == len(value)
			}
			if len(index) > 1 && index[0] == '0' || value[0] == '0' {
				return false
			}
			paired = true
		}
	}
	return paired
}

var clockTime = regexp.MustCompile(`^\d{1,3}:[0-5]\d$`)

func (s *File) openLIBSVM(h *chunk.Head, p *Settings) error {
	s.parts = nil
	s.Chunker, s.Sparse, s.Width = libsvm{h.Cutter(0, p.ChunkBytes)}, true, 1
	s.Decimal = evidence.DecimalMark{Mark: '.', Settled: true}
	return s.setNames([]string{LabelName}, 1)
}

func (libsvm) Split(g *chunk.Grid) error {
	g.Reset()
	g.Sparse.Emptied()
	for rest := g.Text[chunk.Margin:]; len(rest) > 0; g.Span++ {
		at := len(g.Text) - len(rest)
		var line []byte
		line, rest = chunk.CutLine(rest)
		if comment := bytes.IndexByte(line, '#'); comment >= 0 {
			line = line[:comment]
		}
		text := parse.View(line)
		start := skipSpaces(text, 0)
		if start == len(text) {
			continue
		}
		end := start + len(firstWord(text[start:]))
		if strings.Contains(text[start:end], ":") {
			end = start // a row to predict may lack its label
		}
		if label := text[start:end]; isLabels(label) {
			return &chunk.LineError{Line: g.Span, Message: words.Quote(label) + " is several labels; multi-label LIBSVM is not read, so write a file for each label"}
		}
		if err := addPairs(&g.Sparse, text[end:]); err != nil {
			return &chunk.LineError{Line: g.Span, Message: err.Error()}
		}
		g.AddRow(len(g.Marks), 1, g.Span)
		g.Marks = append(g.Marks, int32(at+start-1), int32(at+end))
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
func addPairs(s *chunk.SparseRows, pairs string) error {
	for i := skipSpaces(pairs, 0); i < len(pairs); i = skipSpaces(pairs, i) {
		index, colon := uint64(0), i
		for ; colon < len(pairs) && parse.IsDigit(pairs[colon]) && index <= chunk.MaxSparseIndex; colon++ {
			index = 10*index + uint64(pairs[colon]-'0')
		}
		if index > chunk.MaxSparseIndex {
			return fmt.Errorf("the index in %s is above the limit of %d", words.Quote(firstWord(pairs[i:])), chunk.MaxSparseIndex)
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
	return s.EndRow()
}

func notPair(s string) error {
	return errors.New(words.Quote(firstWord(s)) + " is not an index and a finite value, such as 3:0.5")
}

// LabelName is the name of a sparse table's one column.
const LabelName = "label"

// isLabels reports whether a word is a list of numbers, such as 103,257.
func isLabels(word string) bool {
	return strings.Contains(word, ",") && strings.Trim(word, "0123456789,") == ""
}
