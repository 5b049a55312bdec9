package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
)

// PathInputs checks every path before any is read. A folder stands for its data files.
func PathInputs(ctx context.Context, paths []string) (inputs []*Input, err error) {
	if len(paths) == 0 {
		return nil, errors.New("datasets: no file to read")
	}
	for _, path := range paths {
		before := len(inputs)
		if inputs, err = appendInputs(ctx, inputs, path); err != nil {
			return nil, err
		}
		if len(inputs) == before {
			return nil, fmt.Errorf("%s: the folder has no data files", path)
		}
	}
	findParts(inputs)
	return inputs, nil
}

func appendInputs(ctx context.Context, inputs []*Input, path string) ([]*Input, error) {
	if path == "-" {
		return append(inputs, ReaderInput(ctx, os.Stdin, "standard input")), nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, FileError(path, err)
	case info.Mode().IsRegular():
		return append(inputs, &Input{Name: path, path: path, Size: info.Size()}), nil
	case !info.IsDir():
		return append(inputs, &Input{Name: path, Stream: newSpool(ctx, nil, path)}), nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && mayBeData(entry.Name()) {
			inputs, err = appendInputs(ctx, inputs, strings.TrimSuffix(path, "/")+"/"+entry.Name())
		}
	}
	return inputs, err
}

// mayBeData tells a folder's data from its hidden files, its documents, and the marks such as
// _SUCCESS that Spark and Excel leave.
func mayBeData(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	switch {
	case stem == "", stem == "readme", stem == "license", strings.HasPrefix(name, "~$"):
		return false
	case strings.HasPrefix(name, "_"):
		return strings.Contains(name, "=")
	}
	return true
}

// A part is a column that the name of a folder gives, as in region=north.
type part struct {
	name, cell string
	varies     bool // among the files of the table
}

// findParts gives the inputs the parts that all their paths have.
func findParts(inputs []*Input) {
	cells := map[string][]string{}
	for _, in := range inputs {
		for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(in.path)), "/") {
			name, cell, found := strings.Cut(folder, "=")
			if !found || name == "" || slices.ContainsFunc(in.parts, func(p part) bool { return p.name == name }) {
				continue
			}
			if plain, err := url.PathUnescape(cell); err == nil {
				cell = strings.TrimPrefix(plain, "__HIVE_DEFAULT_PARTITION__")
			}
			in.parts = append(in.parts, part{name: name, cell: cell})
			cells[name] = append(cells[name], cell)
		}
	}
	for _, in := range inputs {
		in.parts = slices.DeleteFunc(in.parts, func(p part) bool { return len(cells[p.name]) < len(inputs) })
		for i, p := range in.parts {
			in.parts[i].varies = slices.ContainsFunc(cells[p.name], func(cell string) bool { return cell != p.cell })
		}
	}
}

// addParts puts the cells that the file's path gives in front of each row.
func (s *File) addParts(g *chunk.Grid) {
	var cells []string
	for _, p := range s.parts {
		cells = append(cells, format.Quote(p.cell))
	}
	if cells != nil {
		g.Prepend(cells)
	}
}

// A constant is the cursor of a part.
type constant struct {
	words     format.Words
	positions [1024]int32
}

func newConstant(cell string) *constant {
	c := &constant{words: format.Words{Lasting: true}}
	c.words.Reset()
	c.words.Add([]byte(cell))
	return c
}

func (c *constant) Texts(n int) (*format.Words, []int32, error) {
	return &c.words, c.positions[:min(n, len(c.positions))], nil
}

func (*constant) Numbers([]float64) (int, bool, error) { return 0, false, errors.ErrUnsupported }
func (*constant) Held() int                            { return 0 }
func (*constant) Close()                               {}
