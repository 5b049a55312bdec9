package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// A NameIndex finds the columns of a file by name.
type NameIndex struct {
	file   string
	names  []string
	Others []string // more names to suggest
	exact  map[string]int
	folded func() map[string][]int
}

func NewNameIndex(file string, names []string, exact map[string]int) *NameIndex {
	x := &NameIndex{file: file, names: names, exact: exact}
	x.folded = sync.OnceValue(func() map[string][]int {
		folded := make(map[string][]int, len(names))
		for i, name := range names {
			folded[parse.FoldName(name)] = append(folded[parse.FoldName(name)], i)
		}
		return folded
	})
	return x
}

// Candidates returns the columns that a name could mean.
func (x *NameIndex) Candidates(name string) []int {
	if i, ok := x.exact[parse.Tidy(name)]; ok {
		return []int{i}
	}
	return x.folded()[parse.FoldName(name)]
}

func (x *NameIndex) Find(name string) (int, error) {
	switch found := x.Candidates(name); len(found) {
	case 1:
		return found[0], nil
	case 0:
		return -1, fmt.Errorf("%s: no column %s; %s", x.file, words.Quote(name), words.Suggest("columns", slices.Concat(x.names, x.Others), name, parse.FoldName))
	default:
		return -1, fmt.Errorf("%s: %q could be column %q or %q; spell it exactly", x.file, name, x.names[found[0]], x.names[found[1]])
	}
}

// setNames names the columns, making up those that are blank or repeated. A nil header is none.
func (s *File) setNames(header []string, fields int) error {
	if fields > MaxColumns {
		return fmt.Errorf("%d columns are more than the limit of %d", fields, MaxColumns)
	}
	s.parts = slices.DeleteFunc(s.parts, func(p part) bool { return slices.Contains(header, p.name) })
	var names []string
	for _, p := range s.parts {
		names = append(names, p.name)
	}
	unnamed := header == nil
	header, fields = append(names, header...), len(names)+fields
	s.Names, s.Blank = make([]string, fields), make([]bool, fields)
	owner := make(map[string]int, fields)
	for i := min(len(header), fields) - 1; i >= 0; i-- {
		s.Names[i] = strings.Clone(parse.Tidy(header[i]))
		owner[s.Names[i]] = i
	}
	var renamed []string
	copies := map[string]int{}
	for i, name := range s.Names {
		if name != "" && owner[name] == i {
			continue
		}
		if name == "" {
			name, s.Blank[i] = "col"+strconv.Itoa(i+1-len(names)), !unnamed
		}
		s.Names[i] = name
		for _, taken := owner[name]; taken; _, taken = owner[s.Names[i]] {
			copies[name]++
			s.Names[i] = name + "_" + strconv.Itoa(copies[name]+1)
		}
		owner[s.Names[i]] = i
		if s.Names[i] != name {
			renamed = append(renamed, s.Names[i])
		}
	}
	delete(owner, "")
	s.Index = NewNameIndex(s.Name, s.Names, owner)
	if len(renamed) > 0 {
		s.Found = append(s.Found, "repeated column names became "+words.QuoteList(renamed, 3))
	}
	return nil
}

// MaxColumns bounds the memory that a wrong file can take.
const MaxColumns = 1 << 21
