package export

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/descent/descent/internal/bycolumn"
)

// spellings lists the likely ways to write a column's levels, with the level that a
// prediction takes each for. ONNX can only look text up: its one operator for case
// depends on the machine's locale.
func spellings(t *bycolumn.Text) (cells []string, levels []int) {
	listed := map[string]bool{}
	add := func(candidates ...string) {
		for _, cell := range candidates {
			if level := t.Find(cell); level < len(t.Levels) && !listed[cell] {
				listed[cell], cells, levels = true, append(cells, cell), append(levels, level)
			}
		}
	}
	title := cases.Title(language.Und)
	add(slices.Concat(t.Levels, t.Markers, []string{"", " "})...)
	for _, level := range t.Levels {
		add(" "+level, level+" ", norm.NFD.String(level))
		stem := strings.TrimSuffix(level, ".")
		for _, cased := range []string{stem, strings.ToLower(stem), strings.ToUpper(stem), title.String(stem)} {
			add(cased, cased+".")
		}
	}
	return cells, levels
}
