package xlsx

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/internal/kernel"
)

// A style is what a number format says that a number is.
type style struct {
	date, clock bool
	digits      int // that a whole number is padded to, as a postal code is by 00000
}

func builtInStyle(id int) style {
	switch {
	case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47:
		return style{clock: true}
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return style{date: true}
	}
	return style{}
}

func customStyle(code string) style {
	const mostDigits = 32
	if len(code) > 1 && len(code) <= mostDigits && strings.Trim(code, "0") == "" {
		return style{digits: len(code)}
	}
	code = formatLiterals().ReplaceAllString(strings.ToLower(code), "$1")
	return style{date: strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm"), clock: strings.ContainsAny(code, "hs") || code == "mm"}
}

// formatLiterals matches what a number format prints as it stands, and the brackets around elapsed time.
var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(h+|m+|s+)\]|"[^"]*"|\[[^\]]*\]|[\\_*].`) })

// spellNumber returns a stored number as what its style says that it is.
func (b *workbook) spellNumber(stored string, styled int) string {
	const year1, year10000 = -693_593, 2_958_466
	const millisecondsPerDay = 24 * 60 * 60 * 1000
	var s style
	if 0 <= styled && styled < len(b.styles) {
		s = b.styles[styled]
	}
	value, length := kernel.ScanDecimal(stored, '.')
	switch inRange := year1 <= value && value < year10000; {
	case length < len(stored): // such as an ISO date
		return format.Quote(stored)
	case s.date && inRange:
		return string(format.AppendTime(nil, time.UnixMilli(int64(math.Round(b.daysSince1970(value)*millisecondsPerDay)))))
	case s.clock && inRange:
		return string(format.AppendHours(nil, math.Round(value*millisecondsPerDay)*24/millisecondsPerDay))
	case !strings.ContainsFunc(stored, func(r rune) bool { return r < '0' || r > '9' }):
		return strings.Repeat("0", max(0, s.digits-len(stored))) + stored
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func (b *workbook) daysSince1970(serial float64) float64 {
	const epoch = -25569
	switch {
	case b.from1904:
		return epoch + 1462 + serial
	case 0 <= serial && serial < 60: // Excel takes 1900 for a leap year, and has no earlier dates
		return epoch + 1 + serial
	}
	return epoch + serial
}
