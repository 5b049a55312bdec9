package datasets

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// A head is the start of a text.
type head struct {
	text  []byte
	whole bool      // nothing follows
	rest  io.Reader // what does
}

// readHead passes over skip lines, and reads enough of the next ones to judge them.
func readHead(r io.Reader, skip, size int) (*head, error) {
	const enough = 16 // lines that are not comments, of which a long one counts as four
	h := &head{rest: r}
	for size++; ; size = max(2*len(h.text), 64<<10) {
		var err error
		if h.text, h.whole, err = fill(h.text, r, size); err != nil {
			return nil, err
		}
		for ; skip > 0 && len(h.text) > 0; skip-- {
			_, rest := cutLine(h.text)
			if len(rest) == 0 && !h.whole {
				break
			}
			h.text = rest
		}
		lines := 0
		for rest := h.lines(); len(rest) > 0 && lines < enough; {
			var line []byte
			if line, rest = cutLine(rest); len(line) > 0 && !isComment(line) {
				lines += 1 + 3*min(1, len(line)/longLine)
			}
		}
		ample := lines >= enough && (len(h.text) > 256<<10 || !oddQuotes(h.lines()))
		if h.whole || skip == 0 && (ample || lines > 4 && len(h.text) > 16<<20) {
			return h, nil
		}
		if len(h.text) > 2*maxRowBytes {
			return nil, errLongRow
		}
	}
}

// oddQuotes reports whether text may end within a quoted field.
func oddQuotes(text []byte) bool { return bytes.Count(text, []byte(`"`))%2 == 1 }

// lines returns the head's whole lines.
func (h *head) lines() []byte {
	if h.whole {
		return h.text
	}
	return h.text[:lineStart(h.text)]
}

func (h *head) check(skipped int) error {
	first, _ := cutLine(h.text)
	switch blank := len(bytes.TrimSpace(h.text)) == 0; {
	case blank && skipped > 0:
		return fmt.Errorf("--skip %d leaves no lines", skipped)
	case blank:
		return errors.New("the file is empty")
	case bytes.Count(first, []byte{0}) > len(first)/4:
		return errors.New("this is not UTF-8 text; if it is a table, name its encoding, such as --encoding utf-16le")
	}
	return nil
}

// cutter returns a cutter of the text that follows the head's first lines.
func (h *head) cutter(lines int, p *plan) *cutter {
	for range lines {
		_, h.text = cutLine(h.text)
	}
	c := &cutter{text: io.MultiReader(bytes.NewReader(h.text), h.rest), size: p.opts.chunkBytes}
	if c.size == 0 {
		rowBytes := len(h.text) / (1 + countLines(h.text))
		c.size = min(max(chunkBytes, chunkRows*rowBytes), wideChunkBytes)
		if h.whole {
			c.text, c.size = bytes.NewReader(h.text), len(h.text)+1
		}
	}
	return c
}
