package datasets

import (
	"fmt"
	"math"
	"sort"
)

// A place says on which line a row starts. The rows up to the next place follow it line by line,
// but for the lines skipped before each of the first few.
type place struct {
	row   int
	file  string
	line  int
	skips []uint8
}

// lineOf returns the line of a row that belongs to the place.
func (p *place) lineOf(row int) int {
	line := p.line + row - p.row
	for _, skipped := range p.skips[:min(row-p.row, len(p.skips))] {
		line += int(skipped)
	}
	return line
}

// skip records lines skipped before a row, unless a new place would do better. So blank lines
// and cells of several lines cost about a byte a row.
func (p *place) skip(row, lines int) bool {
	const mostRows, placeBytes = 4096, 64
	before := row - p.row - 1
	if lines < 0 || lines > math.MaxUint8 || before >= min(mostRows, len(p.skips)+placeBytes) {
		return false
	}
	p.skips = append(append(p.skips, make([]uint8, before-len(p.skips))...), uint8(lines))
	return true
}

// Locate says where a row, counted from zero, came from: "file:line".
func (t *Table) Locate(row int) string {
	p := placeOf(t.places, row)
	if p.file == "" { // the table is from memory
		p.file, p.line = t.name, row+1
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// placeOf returns the place of one row, or the zero place if there are none.
func placeOf(places []place, row int) place {
	i := sort.Search(len(places), func(i int) bool { return places[i].row > row })
	if i == 0 {
		return place{}
	}
	p := places[i-1]
	return place{row: row, file: p.file, line: p.lineOf(row)}
}

// addPlaces records the lines of a grid's rows, the first of which is row base of a table.
func (w *worker) addPlaces(places []place, base int) []place {
	for r, line := range w.lines {
		next := place{row: base + r, file: w.file.name, line: w.file.line + int(line)}
		if r > 0 && line == w.lines[r-1]+1 {
			continue
		}
		switch n := len(places) - 1; {
		case r > 0 && places[n].skip(next.row, int(line-w.lines[r-1]-1)):
		case r > 0, n < 0, places[n].file != next.file, places[n].lineOf(next.row) != next.line:
			places = append(places, next)
		}
	}
	return places
}
