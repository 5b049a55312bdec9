package datasets

import (
	"cmp"
	"fmt"
	"slices"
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
