package datasets

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/words"
)

// A source is an opened file whose form is known.
type source struct {
	*opening
	chunker
	columnar *columnar // the chunker, if the file is not text
	name     string
	names    []string
	index    *nameIndex
	blank    []bool // by field: the header gave no name
	width    int    // the fields that count; any after them have had neither name nor value
	sparse   bool
	sample   grid     // the first rows of a text
	line     int      // the line that the next chunk starts on
	found    []string // what was detected or left out

	decimal decimalMark
	fields  []int // the field of each column of the plan
	kept    []int // and of each column of Options.Keep

	emptyRows int
	totals    []int // the lines that were left out for being totals
}

// A chunker delivers a file's rows.
type chunker interface {
	// next loads the next chunk. It is called by one worker at a time.
	next(g *grid) error
	// split finds the chunk's cells. Workers call it concurrently.
	split(g *grid) error
}

// sampleRows returns how many rows give the first guess at a file's types.
func sampleRows(columns int) int { return min(max(20_000/max(columns, 1), 8), 200) }

// openSource opens an input and works out its form.
func (p *plan) openSource(in *input) (*source, error) {
	o, err := in.open()
	if err != nil {
		return nil, fileError(in.name, err)
	}
	s := &source{opening: o, name: in.name, line: 1}
	if err := s.detect(in, p); err != nil {
		o.close()
		return nil, s.locate(err)
	}
	return s, nil
}

// locate puts the file, and the line if it is known, in front of an error.
func (s *source) locate(err error) error {
	if at, ok := errors.AsType[*lineError](err); ok {
		return &rowError{s.name, s.line + at.line, at.message}
	}
	return fileError(s.name, err)
}

func (s *source) detect(in *input, p *plan) error {
	if err := s.decompress(); err != nil {
		return err
	}
	f, err := detectFormat(s.opening)
	if err != nil {
		return err
	}
	if p.opts.Sheet != "" && (f == nil || !f.HasSheets) {
		s.found = append(s.found, "not a workbook, so --sheet does not apply")
	}
	if f != nil {
		return s.openFormat(f, in, p)
	}
	text, err := decode(s.Reader, p.opts.Encoding)
	if err != nil {
		return err
	}
	return s.openText(text, p, p.separator)
}

// openText reads enough of a text to see its form. A separator of zero is to be detected.
func (s *source) openText(text io.Reader, p *plan, separator byte) error {
	h, err := readHead(text, p.opts.Skip, s.Size())
	if err != nil {
		return err
	}
	s.line += p.opts.Skip
	if err := h.check(p.opts.Skip); err != nil {
		return err
	}
	if separator == 0 && isLIBSVM(h.lines()) {
		return s.openLIBSVM(h, p)
	}
	return s.openDelimited(h, p, separator)
}

// takeSample splits the head's rows. Their faults wait until they are read in earnest.
func (s *source) takeSample(h *head) {
	s.sample.text, s.sample.last = append(s.sample.emptyText(len(h.text)), h.lines()...), h.whole
	_ = s.split(&s.sample)
}

// setNames names the columns, making up those that are blank or repeated. A nil header is none.
func (s *source) setNames(header []string, fields int) error {
	if fields > maxColumns {
		return fmt.Errorf("%d columns are more than the limit of %d", fields, maxColumns)
	}
	s.names, s.blank = make([]string, fields), make([]bool, fields)
	owner := make(map[string]int, fields)
	for i := min(len(header), fields) - 1; i >= 0; i-- {
		s.names[i] = strings.Clone(tidy(header[i]))
		owner[s.names[i]] = i
	}
	var renamed []string
	copies := map[string]int{}
	for i, name := range s.names {
		if name != "" && owner[name] == i {
			continue
		}
		if name == "" {
			name, s.blank[i] = "col"+strconv.Itoa(i+1), header != nil
		}
		s.names[i] = name
		for _, taken := owner[name]; taken; _, taken = owner[s.names[i]] {
			copies[name]++
			s.names[i] = name + "_" + strconv.Itoa(copies[name]+1)
		}
		if owner[s.names[i]] = i; s.names[i] != name {
			renamed = append(renamed, s.names[i])
		}
	}
	delete(owner, "")
	if s.index = newNameIndex(s.name, s.names, owner); len(renamed) > 0 {
		s.found = append(s.found, "repeated column names became "+quoteList(renamed, 3))
	}
	return nil
}

// note returns the one note on how the file was read, if it was not plain.
func (s *source) note() []string {
	found := slices.Clone(s.found)
	if d := s.decimal; d.assumed != "" && !d.proven {
		found = append(found, "the comma in "+quote(d.assumed)+" taken for a thousands separator, which --decimal , would change")
	}
	if s.emptyRows > 0 {
		found = append(found, words.Count(s.emptyRows, "empty row")+" left out")
	}
	for _, line := range s.totals {
		found = append(found, "the totals on line "+strconv.Itoa(line)+" left out")
	}
	if len(found) == 0 {
		return nil
	}
	return []string{s.name + ": " + strings.Join(found, "; ")}
}
