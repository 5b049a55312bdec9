package train

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/internal/storage"
)

// readClasses lists the target's classes in order, and numbers each row's.
func (l *labelled) readClasses() error {
	if err := l.rows.NewClasses(); err != nil {
		return err
	}
	read := l.readNumericClasses
	if l.target.Kind == datasets.Text {
		read = l.readTextClasses
	}
	if err := read(); err != nil {
		return err
	}
	l.rows.ClassTarget = make([]float64, max(1, len(l.classes)))
	for class := range l.classes {
		l.rows.ClassTarget[class] = float64(class)
	}
	return nil
}

func (l *labelled) readTextClasses() error {
	classOf := make([]int, len(l.target.Levels))
	for code, level := range l.target.Levels {
		classOf[code] = -1
		if level != datasets.Missing && level != "NA" && level != "?" {
			classOf[code] = len(l.classes)
			l.classes = append(l.classes, level)
		}
	}
	if len(l.classes) > maxClasses {
		return l.tooManyClasses()
	}
	return l.rows.EachBlock(l.target, func(first int, b *storage.Block) error {
		for i, code := range b.Codes(l.target) {
			if class := classOf[code]; class >= 0 {
				l.rows.Class[first+i] = uint16(class)
			} else {
				l.skip(first + i)
			}
		}
		return nil
	})
}

func (l *labelled) readNumericClasses() error {
	values, err := distinctValues(l.rows, l.target, maxClasses)
	if err != nil {
		return err
	}
	if len(values) > maxClasses {
		return l.tooManyClasses()
	}
	for _, v := range values {
		l.classes = append(l.classes, l.target.Label(v))
	}
	return l.rows.EachBlock(l.target, func(first int, b *storage.Block) error {
		for i, y := range b.Numbers(l.target) {
			if math.IsNaN(y) {
				l.skip(first + i)
			} else {
				l.rows.Class[first+i] = uint16(countBelow(values, y))
			}
		}
		return nil
	})
}

func (l *labelled) tooManyClasses() error {
	return fmt.Errorf("%s: the target %q has more than %d different values, the limit on classes; for a quantity use --model linear, or else --target",
		l.rows.Table.Name(), l.target.Name, maxClasses)
}

// putLast makes the named one of two classes the second, and so the positive one.
func (l *labelled) putLast(positive string) error {
	if positive == "" {
		return nil
	}
	if len(l.classes) != 2 {
		return optionError{fmt.Errorf("--positive needs two classes, and %q has %d", l.target.Name, len(l.classes))}
	}
	class, _ := classFinder(l.classes)(datasets.Level(positive))
	if class < 0 {
		return fmt.Errorf("%s: --positive %q is not a class of %q; use %q or %q", l.rows.Table.Name(), positive, l.target.Name, l.classes[0], l.classes[1])
	}
	if class == 0 {
		slices.Reverse(l.classes)
		l.rows.RenumberClasses([]uint16{1, 0})
	}
	return nil
}

// classFinder returns a function that finds a label among classes, or gives -1. Labels match as
// levels do, and numbers also by value, which is not worth a remark: +1 and 1.0 are the class 1.
func classFinder(classes []string) func(label string) (class int, exact bool) {
	matcher, byValue := match.NewLevels(classes), map[float64]int{}
	for class, name := range classes {
		if value, err := strconv.ParseFloat(name, 64); err == nil {
			if _, taken := byValue[value]; taken {
				class = -1
			}
			byValue[value] = class
		}
	}
	return func(label string) (int, bool) {
		class, exact := matcher.Find(label)
		value, err := strconv.ParseFloat(label, 64)
		if equal, found := byValue[value]; class < 0 && err == nil && found {
			return equal, true
		}
		return class, exact
	}
}

// distinctValues returns a numeric column's different values on all machines, in order. It
// leaves some out if there are more than limit.
func distinctValues(rows design.Rows, c *datasets.Column, limit int) ([]float64, error) {
	if c.Kind == datasets.Text {
		return nil, nil
	}
	var values []float64
	errEnough := errors.New("enough")
	err := rows.EachBlock(c, func(_ int, b *storage.Block) error {
		for _, y := range b.Numbers(c) {
			if at := countBelow(values, y); (at == len(values) || values[at] != y) && !math.IsNaN(y) {
				if values = slices.Insert(values, at, y); len(values) > limit {
					return errEnough
				}
			}
		}
		return nil
	})
	if err != nil && err != errEnough {
		return nil, err
	}
	all, err := collective.Gather(rows.Ranks, values)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(all...)))), err
}

// countBelow returns how many of the sorted values are less than y. Labels come in no
// order, so among a few it is quicker to compare them all than to branch.
func countBelow(sorted []float64, y float64) (count int) {
	if len(sorted) > 16 {
		count, _ = slices.BinarySearch(sorted, y)
		return count
	}
	for _, v := range sorted {
		below := 0
		if v < y {
			below = 1
		}
		count += below
	}
	return count
}
