package chunk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A Head is the start of a text.
type Head struct {
	Text  []byte
	Whole bool      // nothing follows
	rest  io.Reader // what does
}

// ReadHead passes over skip lines, and reads enough of the next ones to judge them.
func ReadHead(r io.Reader, skip, size int) (*Head, error) {
	const enough = 16 // lines that are not comments, of which a long one counts as four
	h := &Head{rest: r}
	for size++; ; size = max(2*len(h.Text), 64<<10) {
		var err error
		if h.Text, h.Whole, err = fill(h.Text, r, size); err != nil {
			return nil, err
		}
		for ; skip > 0 && len(h.Text) > 0; skip-- {
			_, rest := CutLine(h.Text)
			if len(rest) == 0 && !h.Whole {
				break
			}
			h.Text = rest
		}
		lines := 0
		for rest := h.Lines(); len(rest) > 0 && lines < enough; {
			var line []byte
			line, rest = CutLine(rest)
			if len(line) > 0 && !IsComment(line) {
				lines += 1 + 3*min(1, len(line)/LongLine)
			}
		}
		ample := lines >= enough && (len(h.Text) > 256<<10 || !OddQuotes(h.Lines()))
		if h.Whole || skip == 0 && (ample || lines > 4 && len(h.Text) > 16<<20) {
			return h, nil
		}
		if len(h.Text) > 2*MaxRowBytes {
			return nil, ErrLongRow
		}
	}
}

// Lines returns the head's whole lines.
func (h *Head) Lines() []byte {
	if h.Whole {
		return h.Text
	}
	return h.Text[:lineStart(h.Text)]
}

// ErrEmpty says that a file holds nothing.
var ErrEmpty = errors.New("the file is empty")

// Check refuses a head that is empty or no text.
func (h *Head) Check(skipped int) error {
	first, _ := CutLine(h.Text)
	switch blank := len(bytes.TrimSpace(h.Text)) == 0; {
	case blank && skipped > 0:
		return fmt.Errorf("--skip %d leaves no lines", skipped)
	case blank:
		return ErrEmpty
	case bytes.Count(first, []byte{0}) > len(first)/4:
		return errors.New("this is not UTF-8 text; if it is a table, name its encoding, such as --encoding utf-16le")
	}
	return nil
}

// Cutter returns a cutter of the text that follows the head's first lines. A size of zero is the usual one.
func (h *Head) Cutter(lines int, size int) *Cutter {
	for range lines {
		_, h.Text = CutLine(h.Text)
	}
	c := &Cutter{Text: io.MultiReader(bytes.NewReader(h.Text), h.rest), Size: size}
	if c.Size == 0 {
		c.Size = Size(len(h.Text) / (1 + countLines(h.Text)))
		if h.Whole {
			c.Text, c.Size = bytes.NewReader(h.Text), len(h.Text)+1
		}
	}
	return c
}
