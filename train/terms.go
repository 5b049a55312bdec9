package train

import (
	"fmt"
	"maps"
	"slices"

	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/train/internal/additive"
	"github.com/descent/descent/train/internal/columns"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/terms"
)

// addTerms adds some to the task's. Their columns then count as features.
func (t *task) addTerms(added []terms.Term) error {
	if len(added) == 0 {
		return nil
	}
	table, isFeature := terms.TableOf(t.data.Rows), map[*datasets.Column]bool{}
	for _, c := range t.features {
		isFeature[c] = true
	}
	t.terms = append(t.terms, added...)
	for _, term := range added {
		for _, wanted := range term.Columns() {
			c, err := terms.FindColumn(table, wanted.Name, wanted.Kind)
			switch {
			case err != nil:
				return fmt.Errorf("term %q: %w", term.Name(), err)
			case c == t.data.Target:
				return optionError{fmt.Errorf("the term %q reads the target %q", term.Name(), c.Name)}
			case !isFeature[c]:
				t.features, isFeature[c] = append(t.features, c), true
				t.ignored = slices.DeleteFunc(t.ignored, func(name string) bool { return name == c.Name })
			}
		}
	}
	return nil
}

// learnSchema has the terms learn from one fit's training rows.
func (t *task) learnSchema(rows design.Rows) (*terms.Schema, error) {
	schema, err := terms.Learn(rows, t.terms, t.references...)
	if err != nil {
		return nil, err
	}
	if t.opts.additive() {
		schema.Terms = slices.DeleteFunc(schema.Terms, additive.IsConstantPart)
	}
	if len(t.opts.Terms) == 0 && t.formula == nil {
		return schema, nil
	}
	return schema, schema.Check()
}

func (o *Options) termNames() (names []string) {
	for _, term := range o.Terms {
		names = append(names, term.Name())
	}
	return names
}

// chooseReferences finds the base levels that the options name, as the table spells them.
func (t *task) chooseReferences() error {
	for _, name := range slices.Sorted(maps.Keys(t.opts.Reference)) {
		c, err := columns.Usable(terms.TableOf(t.data.Rows), name)
		if err != nil {
			return fmt.Errorf("--reference: %w", err)
		}
		levels := c.Levels
		switch {
		case c == t.data.Target && len(t.data.Classes) > 2:
			levels = t.data.Classes
		case !slices.Contains(t.features, c):
			return optionError{fmt.Errorf("--reference names %q, which is no feature", c.Name)}
		case c.Kind != datasets.Text:
			return optionError{fmt.Errorf("--reference needs levels, and %q holds %s values; name it in --categorical too", c.Name, c.Kind)}
		}
		level, _ := match.NewLevels(levels).Find(datasets.Level(t.opts.Reference[name]))
		if level < 0 {
			return optionError{fmt.Errorf("--reference: %q has no level %q; its levels are like %q", c.Name, t.opts.Reference[name], levels[:min(len(levels), 6)])}
		}
		t.references = append(t.references, terms.Reference{Column: c.Name, Level: levels[level]})
	}
	return nil
}
