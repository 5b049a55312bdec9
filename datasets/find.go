package datasets

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// Find returns the position in Columns of the column with the given name. An exact match
// comes first, then one that ignores case and outer spaces.
func (t *Table) Find(name string) (int, error) {
	t.indexOnce.Do(func() {
		names, exact := make([]string, len(t.columns)), make(map[string]int, len(t.columns))
		for i := range t.columns {
			names[i], exact[t.columns[i].Name] = t.columns[i].Name, i
		}
		t.index = newNameIndex(t.name, names, exact)
		t.index.others = t.unread
	})
	return t.index.find(name)
}

// A nameIndex finds the columns of a file by name.
type nameIndex struct {
	file   string
	names  []string
	others []string // more names to suggest
	exact  map[string]int
	folded func() map[string][]int
}

func newNameIndex(file string, names []string, exact map[string]int) *nameIndex {
	x := &nameIndex{file: file, names: names, exact: exact}
	x.folded = sync.OnceValue(func() map[string][]int {
		folded := make(map[string][]int, len(names))
		for i, name := range names {
			folded[foldName(name)] = append(folded[foldName(name)], i)
		}
		return folded
	})
	return x
}

// candidates returns the columns that a name could mean.
func (x *nameIndex) candidates(name string) []int {
	if i, ok := x.exact[tidy(name)]; ok {
		return []int{i}
	}
	return x.folded()[foldName(name)]
}

func (x *nameIndex) find(name string) (int, error) {
	switch found := x.candidates(name); len(found) {
	case 1:
		return found[0], nil
	case 0:
		return -1, fmt.Errorf("%s: no column %s; %s", x.file, quote(name), suggest(slices.Concat(x.names, x.others), foldName(name)))
	default:
		return -1, fmt.Errorf("%s: %q could be column %q or %q; spell it exactly", x.file, name, x.names[found[0]], x.names[found[1]])
	}
}

// foldName returns what two spellings of one column's name have in common.
func foldName(name string) string { return strings.ToLower(norm.NFKC.String(tidy(name))) }

// suggest names the columns nearest to a folded name, or the first few if none is near.
func suggest(names []string, folded string) string {
	var near []string
	distance := map[string]int{}
	for _, name := range names {
		other := foldName(name)
		distance[name] = editDistance([]rune(folded), []rune(other))
		if 3*distance[name] <= len(folded)+1 || len(folded) > 2 && strings.Contains(other, folded) {
			near = append(near, name)
		}
	}
	if len(near) == 0 {
		return "the columns are " + quoteList(names, 12)
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return "did you mean " + quoteList(near[:min(3, len(near))], 3) + "?"
}

// editDistance counts the insertions, deletions and replacements that turn a into b.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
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
	p := t.placeOf(row)
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

func (t *Table) placeOf(row int) place {
	i := sort.Search(len(t.places), func(i int) bool { return t.places[i].row > row })
	if i == 0 {
		return place{row: row, file: t.name, line: row + 1}
	}
	p := t.places[i-1]
	return place{row: row, file: p.file, line: p.lineOf(row)}
}
