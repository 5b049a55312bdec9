package xlsx

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/descent/descent/internal/format"
)

// A style is what a number format says that a number is.
type style struct {
	date, clock bool
	digits      int // that a whole number is padded to, as a postal code is by 00000
}

func builtInStyle(id int) style {
	switch {
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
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
	code = strings.ToLower(code)
	elapsed := formatSigns().elapsed.MatchString(code)
	switch code = formatSigns().literal.ReplaceAllString(code, ""); {
	case elapsed:
		return style{}
	case strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm"):
		return style{date: true}
	}
	return style{clock: strings.ContainsAny(code, "hs")}
}

var formatSigns = sync.OnceValue(func() (signs struct{ elapsed, literal *regexp.Regexp }) {
	signs.elapsed, signs.literal = regexp.MustCompile(`\[(h+|m+|s+)\]`), regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	return signs
})

// appendNumber appends a stored number as what its style says that it is.
func (b *workbook) appendNumber(dst, stored []byte, s style) []byte {
	if s.date || s.clock {
		const year10000 = 2_958_466
		if serial, err := strconv.ParseFloat(string(stored), 64); err == nil && serial >= 0 && serial < year10000 {
			return b.appendTime(dst, serial, s)
		}
	} else if len(stored) < s.digits && len(bytes.Trim(stored, "0123456789")) == 0 {
		dst = append(dst, strings.Repeat("0", s.digits-len(stored))...)
	}
	return appendField(dst, stored)
}

func (b *workbook) appendTime(dst []byte, serial float64, s style) []byte {
	epoch := -25569.0 // in days since 1970
	if b.from1904 {
		epoch += 1462
	} else if serial < 60 { // Excel takes 1900 for a leap year
		epoch++
	}
	t := time.UnixMilli(int64(math.Round((epoch + serial) * 24 * 60 * 60 * 1000))).UTC()
	if s.date {
		return format.AppendTime(dst, t)
	}
	t = t.Round(time.Second)
	return t.AppendFormat(strconv.AppendInt(dst, int64(t.Hour()), 10), ":04:05")
}
