package datasets

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// A rowError is a fault on a line of a file.
type rowError struct {
	file    string
	line    int
	message string
}

func (e *rowError) Error() string { return fmt.Sprintf("%s:%d: %s", e.file, e.line, e.message) }

// A lineError is a fault on a line, counted from zero, of a chunk.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return e.message }

func errorAt(line int32, message string) error { return &lineError{int(line), message} }

// fileError puts the file's name in front of an error, once.
func fileError(name string, err error) error {
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// quoteList lists at most limit texts, and counts the rest.
func quoteList(texts []string, limit int) string {
	var quoted []string
	for _, text := range texts[:min(limit, len(texts))] {
		quoted = append(quoted, quote(text))
	}
	if len(texts) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(texts)-limit)
	}
	return strings.Join(quoted, ", ")
}

// quote makes a user's text safe and short enough for a message.
func quote(text string) string {
	const limit = 60
	if runes := []rune(text[:min(len(text), 4*limit+1)]); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return strconv.Quote(text)
}
