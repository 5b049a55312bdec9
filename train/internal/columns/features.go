package columns

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/terms"
)

// Features are the columns to predict from, the names of those left out, and notes on what is odd about them.
type Features struct {
	Columns        []*datasets.Column
	Ignored, Notes []string
}

// ErrTargetAsFeature is the fault of a list of features that names the target.
var ErrTargetAsFeature = errors.New("is the target, so it cannot be in --features; --target names another")

// ChooseFeatures takes the columns in use, or by default all that are fit for it, less those in ignore.
// One that has a role, or gives clusters, is a feature only if it is in use.
func (l *Labelled) ChooseFeatures(use, ignore []string, clusters []*datasets.Column) (f Features, err error) {
	table := terms.TableOf(l.Rows)
	columns := table.Columns()
	named, err := findAll(table, use...)
	if err != nil {
		return f, err
	}
	ignored, err := findAll(table, ignore...)
	if err != nil {
		return f, err
	}
	unfit := map[string][]string{} // by reason
	phrases := ""
	for j := range columns {
		c, isNamed := &columns[j], named[j]
		switch {
		case c == l.Target && isNamed:
			return f, fmt.Errorf("%q %w", c.Name, ErrTargetAsFeature)
		case c == l.Target, !isNamed && (len(named) > 0 || slices.Contains(l.Roles().Names(), c.Name) || slices.Contains(clusters, c)):
		case ignored[j]:
			f.Ignored = append(f.Ignored, c.Name)
		case !isNamed && table.Unfit(j) != "" && !c.FreeText():
			f.Ignored = append(f.Ignored, c.Name)
			reason := table.Unfit(j)
			unfit[reason] = append(unfit[reason], c.Name)
			if phrases == "" && hasPhrases(c) {
				phrases = c.Name
			}
		case c.Err != nil:
			return f, c.Err
		default:
			f.Columns = append(f.Columns, c)
		}
	}
	f.Notes = f.noteEach(numbersAsText)
	for _, reason := range slices.Backward(slices.Sorted(maps.Keys(unfit))) { // a constant column is the least loss
		f.Notes = append(f.Notes, fmt.Sprintf("Left out %s: %s.", words.QuoteList(unfit[reason], 10), reason))
	}
	if phrases != "" {
		f.Notes = append(f.Notes, fmt.Sprintf("To use the words of %q, add text(`%[1]s`) to a --formula.", phrases))
	}
	f.Notes = append(f.Notes, f.noteEach(func(c *datasets.Column) []string { return Lookalikes(c.Name, c.Levels) })...)
	return f, nil
}

// hasPhrases reports whether a column's many texts have three words or more on average, as titles do.
func hasPhrases(c *datasets.Column) bool {
	const fewest = 20
	spaces := 0
	for _, level := range c.Levels {
		spaces += strings.Count(level, " ")
	}
	return len(c.Levels) > fewest && spaces >= 2*len(c.Levels)
}

// noteEach returns the remark on the first column that gets one, with the names of the others that do.
func (f *Features) noteEach(remark func(*datasets.Column) []string) []string {
	var notes, names []string
	for _, c := range f.Columns {
		if c.FreeText() {
			continue
		}
		if found := remark(c); found != nil {
			notes, names = append(notes, found...), append(names, c.Name)
		}
	}
	if notes == nil {
		return nil
	}
	return []string{notes[0] + words.Likewise(names[1:])}
}

// Lookalikes remarks on levels that may be spellings of one thing.
func Lookalikes(column string, levels []string) []string {
	pairs := match.Lookalikes(levels)
	if len(pairs) == 0 {
		return nil
	}
	note := fmt.Sprintf("In %q, %q and %q are taken as different", column, pairs[0][0], pairs[0][1])
	if len(pairs) > 1 {
		note += ", as are those of " + words.Count(len(pairs)-1, "more such pair")
	}
	return []string{note + "."}
}

// numbersAsText remarks on a text column that may be a measurement with words such as "<5" in it.
func numbersAsText(c *datasets.Column) []string {
	numbers, others, example := 0, 0, ""
	for _, level := range c.Levels {
		if _, err := strconv.ParseFloat(strings.Replace(level, ",", ".", 1), 64); err == nil {
			numbers++
		} else if level != datasets.Missing && level != "NA" {
			others, example = others+1, cmp.Or(example, level)
		}
	}
	if others > 0 && numbers > max(others, 2) {
		return []string{fmt.Sprintf(
			"%q is taken as categories, though most are numbers; to use it as a quantity, correct values such as %q or mark them with --na.", c.Name, example)}
	}
	return nil
}

// Usable finds a column that was read without a fault.
func Usable(table *datasets.Table, name string) (*datasets.Column, error) {
	j, err := table.Find(name)
	if err != nil {
		return nil, err
	}
	c := &table.Columns()[j]
	return c, c.Err
}

// findAll returns the positions of the named columns, passing over empty names.
func findAll(table *datasets.Table, names ...string) (map[int]bool, error) {
	found := map[int]bool{}
	for _, name := range names {
		if name == "" {
			continue
		}
		j, err := table.Find(name)
		if err != nil {
			return nil, err
		}
		found[j] = true
	}
	return found, nil
}

// DefaultTarget returns the last column that has not been given another part.
func DefaultTarget(table *datasets.Table, others ...string) (*datasets.Column, error) {
	taken, err := findAll(table, others...)
	if err != nil {
		return nil, err
	}
	last := len(table.Columns()) - 1
	for last > 0 && taken[last] {
		last--
	}
	target := &table.Columns()[last]
	return target, target.Err
}
