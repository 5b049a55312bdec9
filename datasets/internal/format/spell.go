package format

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
)

// Margin is the room before a text of cells, which lets whole machine words be loaded at any cell.
const Margin = 64

// Words are cells as a CSV file has them. Word i lies between the bytes of Text at Marks[i]
// and Marks[i+1].
type Words struct {
	Text  []byte
	Marks []int32
	// Lasting says that the cursor has just this one list of the kind, so that what is worked
	// out for a word need not be worked out again.
	Lasting bool
}

// Reset empties the list.
func (w *Words) Reset() {
	w.Text, w.Marks = append(w.Text[:0], make([]byte, Margin)...), append(w.Marks[:0], Margin-1)
}

// Len returns the number of words.
func (w *Words) Len() int { return len(w.Marks) - 1 }

// Word returns word i.
func (w *Words) Word(i int32) []byte { return w.Text[w.Marks[i]+1 : w.Marks[i+1]] }

// Add appends a text, in quotes if it could be taken to have some.
func (w *Words) Add(text []byte) {
	if len(text) > 1 && (text[0] == '"' || text[0] == ' ') {
		text = []byte(Quote(string(text)))
	}
	w.AddField(text)
}

// AddField appends a word that is already as CSV has it.
func (w *Words) AddField(field []byte) {
	w.Text = append(append(w.Text, field...), '\n')
	w.Marks = append(w.Marks, int32(len(w.Text)-1))
}

// Within quotes these stand for line breaks that start no line. Each is a quote, so that cells
// with none need not be searched, and a code point that Unicode keeps for a program's own use.
const lineFeed, carriageReturn = "\"\"\ufdd0", "\"\"\ufdd1"

var (
	fold   = strings.NewReplacer(`"`, `""`, "\n", lineFeed, "\r", carriageReturn)
	unfold = strings.NewReplacer(lineFeed, "\n", carriageReturn, "\r", `""`, `"`)
)

// Quote returns text as a quoted field of a CSV file. It takes one line, so that a row of a
// sheet keeps its number.
func Quote(text string) string { return `"` + fold.Replace(text) + `"` }

// Unescape returns the text that lies between the outer quotes of a field.
func Unescape(inner string) string { return unfold.Replace(inner) }

// AppendTime appends a time in UTC, or just its date if it is midnight.
func AppendTime(dst []byte, t time.Time) []byte {
	return bytes.TrimSuffix(t.UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999999"), []byte(" 00:00:00"))
}

// Hours is the unit of times of day and durations.
const Hours = "h:mm"

// AppendHours appends a number of hours as 36:15:00, to the microsecond.
func AppendHours(dst []byte, hours float64) []byte {
	if hours < 0 {
		dst, hours = append(dst, '-'), -hours
	}
	micro := math.Round(hours * 3600e6)
	dst = strconv.AppendFloat(dst, math.Floor(micro/3600e6), 'f', 0, 64)
	return time.UnixMicro(int64(math.Mod(micro, 3600e6))).UTC().AppendFormat(dst, ":04:05.999999")
}
