package draw

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/descent/descent/train"
)

func TestImportancesHaveTwoDigitsAndSeldomAnExponent(t *testing.T) {
	for importance, want := range map[train.Number]string{0.01234: "0.012", 126: "130", -1260: "-1,300", 274_321: "270,000", 3.14e12: "3.1e+12"} {
		assert.Equal(t, want, Rise(importance))
	}
}
