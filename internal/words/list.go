package words

import (
	"strconv"
	"strings"
)

// QuoteList lists at most limit texts, and counts the rest.
func QuoteList(texts []string, limit int) string {
	var quoted []string
	for _, text := range texts[:min(limit, len(texts))] {
		quoted = append(quoted, Quote(text))
	}
	if len(texts) > limit {
		return strings.Join(quoted, ", ") + " and " + Integer(len(texts)-limit) + " more"
	}
	return strings.Join(quoted, ", ")
}

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string {
	const limit = 60
	if runes := []rune(text[:min(len(text), 4*limit+1)]); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return strconv.Quote(text)
}

// Likewise returns a sentence that extends a note to more columns, after a space, or "" if there are none.
func Likewise(columns []string) string {
	if len(columns) == 0 {
		return ""
	}
	return " The like holds for " + QuoteList(columns, 5) + "."
}
