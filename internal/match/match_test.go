package match

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindPrefersTheExactLevelAndGuessesOnlyWhenOneFits(t *testing.T) {
	known := []string{"Leeds", "york", "YORK", "St. Ives.", "Évry"}
	levels := NewLevels(known)
	for cell, want := range map[string]int{
		"Leeds": 0, "LEEDS.": 0, "york": 1, "YORK": 2, "st. ives": 3, "éVRY": 4,
		"York": -1, "Leeds..": -1, "": -1,
	} {
		position, exact := levels.Find(cell)
		assert.Equal(t, want, position, cell)
		assert.Equal(t, want >= 0 && known[want] == cell, exact, cell)
	}
}

func TestLookalikes(t *testing.T) {
	assert.Equal(t,
		[][2]string{{"yes", "Yes."}, {"yes", "ｙｅｓ"}, {"1", "1.0"}},
		Lookalikes([]string{"yes", "no", "Yes.", "ｙｅｓ", "1", "1.0", "10", "12345678901234567", "12345678901234568"}))
}
