package chunk

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/descent/descent/datasets/internal/format"
)

const (
	// MaxRowBytes limits a row, and so a field.
	MaxRowBytes = 64 << 20
	// chunkBytes lets a chunk's text and the positions of its cells share the L2 cache.
	chunkBytes = 192 << 10
	// A chunk of a very wide file has chunkRows instead, as far as wideChunkBytes allow.
	chunkRows, wideChunkBytes = 32, 5 << 20
	// FooterLines is how many of a file's last lines are sure to be in its last chunk, and
	// ProseLines how many more if they are prose.
	FooterLines, ProseLines = 4, 32
	// LongLine is the length from which a few lines count for memory. A footer ends above such a line.
	LongLine = 64 << 10
)

// Size returns the usual size of a chunk whose rows have so many bytes.
func Size(rowBytes int) int { return min(max(chunkBytes, chunkRows*rowBytes), wideChunkBytes) }

// A Cutter cuts text into chunks of whole rows.
type Cutter struct {
	Text      io.Reader
	Separator byte
	Quoted    bool // whether quotes can hide a line end
	Size      int
	carry     []byte // what followed the last cut
	Partial   bool   // the text stops short of the file's end
}

// Next loads the next chunk into g.
func (c *Cutter) Next(g *Grid) error {
	g.Text = append(g.EmptyText(c.Size), c.carry...)
	for size := max(c.Size, 2*len(c.carry)); ; size *= 2 {
		var err error
		g.Text, g.Last, err = fill(g.Text, c.Text, Margin+size)
		if c.Quoted && g.Last {
			DoubleQuotes(g.Text[Margin:], c.Separator)
		}
		if err != nil || g.Last {
			return err
		}
		if cut := Margin + c.Cut(g.Text[Margin:]); cut > Margin {
			c.carry = append(c.carry[:0], g.Text[cut:]...)
			g.Text = g.Text[:cut]
			return nil
		}
		if size > MaxRowBytes && len(g.Text)-lineStart(g.Text) > MaxRowBytes || size > FooterLines*MaxRowBytes {
			return ErrLongRow
		}
	}
}

var ErrLongRow = &LineError{Message: fmt.Sprintf("a row from here on is longer than the limit of %d MB; is a quote left open?", MaxRowBytes>>20)}

// fill reads until text has the given size or r ends.
func fill(text []byte, r io.Reader, size int) (filled []byte, ended bool, err error) {
	text = slices.Grow(text, size-len(text)+Margin)
	n, err := format.ReadFull(r, text[len(text):max(size, len(text))])
	if err == io.EOF {
		return text[:len(text)+n], true, nil
	}
	return text[:len(text)+n], false, err
}

// Cut returns the length of the whole rows that text starts with, short of those that
// could turn out to be the file's footer. It applies [DoubleQuotes] to them.
func (c *Cutter) Cut(text []byte) int {
	end := len(text)
	for held, prose := 0, 0; held < FooterLines; held++ {
		for end > 0 && (text[end-1] <= ' ' || text[end-1] == c.Separator || text[end-1] == '"') {
			end--
		}
		lineEnd := end
		end = lineStart(text[:end])
		if held > 0 && lineEnd-end >= LongLine { // the first may be unfinished
			break
		}
		if held > 0 && prose < ProseLines && IsProse(text[end:lineEnd]) {
			held, prose = held-1, prose+1
		}
	}
	return c.WholeRows(text[:end])
}

func IsLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// lineStart returns where the last line of text starts.
func lineStart(text []byte) int { return bytes.LastIndexAny(text, "\r\n") + 1 }

// countLines counts the line ends in text: LF, CRLF or CR.
func countLines(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

// CutLine splits text after its first line, and drops that line's end.
func CutLine(text []byte) (line, rest []byte) {
	// Searching in windows keeps a file without one kind of line end from being scanned to its end.
	const window = 1024
	for from := 0; from < len(text); from += window {
		part := text[from:min(from+window, len(text))]
		i := bytes.IndexByte(part, '\n')
		if i >= 0 {
			part = part[:i]
		}
		if r := bytes.IndexByte(part, '\r'); r >= 0 {
			return text[:from+r], bytes.TrimPrefix(text[from+r+1:], []byte("\n"))
		}
		if i >= 0 {
			return text[:from+i], text[from+i+1:]
		}
	}
	return text, nil
}

// IsProse reports whether a line could be a sentence.
func IsProse(line []byte) bool { return len(line) < 1024 && bytes.ContainsAny(line, " \t") }
