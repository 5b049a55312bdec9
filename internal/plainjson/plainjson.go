// Package plainjson encodes JSON for people to read.
package plainjson

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Marshal is [json.Marshal], but leaves <, > and & as they are.
func Marshal[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

// AppendString appends a string as Marshal writes it, and is quick for one that needs no escapes.
func AppendString(text []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(text, '"'), s...), '"')
	}
	quoted, _ := Marshal(s) // a string always encodes
	return append(text, quoted...)
}
