package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/internal/words"
)

// mergeVariants makes one level of the spellings of one number or word, and notes that it has.
func (t *Table) mergeVariants(p *plan, ranks *collective.Group) error {
	var merged []*Column
	var finals [][]int32 // by Text column
	for i := range t.columns {
		c := &t.columns[i]
		if c.Kind != Text {
			continue
		}
		final, err := t.mergeLevels(c, match.Variants(c.Levels, p.columns[i].fixed), ranks)
		if err != nil {
			return err
		}
		finals = append(finals, final)
		if final != nil {
			merged = append(merged, c)
		}
	}
	if merged == nil {
		return nil
	}
	t.notes = append(t.notes, variantsNote(merged))
	return storage.Of(t).Recode(finals, p.threads)
}

func variantsNote(merged []*Column) string {
	var names []string
	for _, c := range merged {
		names = append(names, c.Name)
	}
	variant := slices.Min(slices.Collect(maps.Keys(merged[0].Variants)))
	return fmt.Sprintf("levels in %s are read under their commonest spelling (%s as %s); --categorical keeps a word's spellings apart",
		words.QuoteList(names, 3), words.Quote(variant), words.Quote(merged[0].Variants[variant]))
}

// mergeLevels gives each group of a column's levels the spelling that most rows have. It returns
// the new code of each old one, or nil if there are no groups.
func (t *Table) mergeLevels(c *Column, groups [][]int, ranks *collective.Group) (final []int32, err error) {
	if len(groups) == 0 {
		return nil, nil
	}
	counts := make([]float64, len(c.Levels))
	err = t.eachBlock(c, func(b *storage.Block) bool {
		for _, code := range b.Codes(c) {
			counts[code]++
		}
		return true
	})
	if err = cmp.Or(err, ranks.Sum(counts)); err != nil {
		return nil, err
	}
	spellings, filled := slices.Clone(c.Levels), t.Share().Total
	c.Variants = map[string]string{}
	for _, group := range groups {
		commonest := slices.MaxFunc(group, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
		for _, level := range group {
			spellings[level] = c.Levels[commonest]
			if level != commonest {
				c.Variants[c.Levels[level]] = spellings[level]
			}
		}
	}
	if last := len(counts) - 1; c.Levels[last] == Missing {
		filled -= int(counts[last])
	}
	c.Levels, final = levels.Order{}.Extend(spellings).Number(nil)
	c.unfit = unfitText(c.Levels, filled, t.Share().Total)
	return final, nil
}
