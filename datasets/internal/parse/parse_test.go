package parse

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// FuzzNumber checks plain numbers against strconv under both marks, and grouped ones against their digits.
func FuzzNumber(f *testing.F) {
	for _, cell := range []string{"1.5", "-1e-7", "1,234.5", "($12,34,567)", "12 %", "0.1234567890123456789012", "1'000"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		n, ok := Number(cell, '.')
		if want, _ := strconv.ParseFloat(cell, 64); plainNumber.MatchString(cell) {
			swapped, _ := Number(strings.Replace(cell, ".", ",", 1), ',')
			require.True(t, ok)
			require.Equal(t, math.Float64bits(want), math.Float64bits(n.Value))
			require.Equal(t, math.Float64bits(want), math.Float64bits(swapped.Value))
		} else if ok && strings.Trim(cell, "0123456789.,' $") == "" {
			want, err := strconv.ParseFloat(strings.NewReplacer(",", "", "'", "", " ", "", "$", "").Replace(cell), 64)
			require.NoError(t, err)
			require.Equal(t, want, n.Value)
		}
	})
}

func TestISODatesEqualPackageTime(t *testing.T) {
	for _, year := range []string{"0000", "1600", "1900", "1969", "2000", "2023", "2024", "9999", "20x4"} {
		for monthDay := range 1400 {
			date := fmt.Sprintf("%s-%02d-%02d", year, monthDay/100, monthDay%100)
			want, wantErr := time.Parse(time.DateOnly, date)
			got, ok := Date(ISOLayout, date)
			require.Equal(t, wantErr == nil, ok, date)
			if ok {
				require.Equal(t, float64(want.Unix()/86400), got, date)
			}
		}
	}
}

func TestATimeHonoursItsOffset(t *testing.T) {
	noon := time.Date(1970, time.January, 2, 12, 0, 0, 0, time.UTC)
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04-0700", "2006-01-02 03:04 PM -07:00"} {
		for quarters := -48; quarters <= 56; quarters++ {
			cell := noon.In(time.FixedZone("", 900*quarters)).Format(layout)
			days, ok := Date(ISOLayout, cell)
			require.True(t, ok, cell)
			require.Equal(t, 1.5, days, cell)
		}
	}
}
