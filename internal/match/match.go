// Package match finds a text cell among the levels that a model knows.
package match

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Levels finds cells among known levels.
type Levels struct {
	exact, loose map[string]int
}

// NewLevels indexes the known levels.
func NewLevels(known []string) Levels {
	m := Levels{make(map[string]int, len(known)), make(map[string]int, len(known))}
	for i, level := range known {
		m.exact[level] = i
		key := looseKey(level)
		if _, taken := m.loose[key]; taken {
			m.loose[key] = -1
		} else {
			m.loose[key] = i
		}
	}
	return m
}

// Find returns the position of level, or else of the only known level that equals
// it up to case or a final period, or else -1.
func (m Levels) Find(level string) (position int, exact bool) {
	if i, ok := m.exact[level]; ok {
		return i, true
	}
	var key [64]byte // spares most levels an allocation
	if i, ok := m.loose[string(appendLooseKey(key[:0], level))]; ok {
		return i, false
	}
	return -1, false
}

// Lookalikes returns the pairs of levels that differ only in case, a final period, the form
// of their letters, such as full-width ones, or the spelling of a number.
func Lookalikes(levels []string) [][2]string {
	var pairs [][2]string
	first := make(map[string]string, len(levels))
	for _, level := range levels {
		key := lookalikeKey(level)
		if other, ok := first[key]; ok {
			pairs = append(pairs, [2]string{other, level})
		} else {
			first[key] = level
		}
	}
	return pairs
}

func lookalikeKey(level string) string {
	const exactDigits = 15
	key := looseKey(norm.NFKC.String(level))
	if len(key) <= exactDigits && strings.Trim(key, "0123456789+-.") == "" {
		if value, err := strconv.ParseFloat(key, 64); err == nil {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	return key
}

func looseKey(level string) string { return string(appendLooseKey(nil, level)) }

func appendLooseKey(key []byte, level string) []byte {
	key = slices.Grow(key, len(level))
	for _, r := range strings.TrimSuffix(level, ".") {
		key = utf8.AppendRune(key, unicode.ToLower(r))
	}
	return key
}
