package parse

import (
	"fmt"
	"math/bits"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/descent/descent/internal/words"
)

const (
	ISOLayout     = "2006-01-02"
	CompactLayout = "20060102"
	secondsPerDay = 24 * 60 * 60
)

// dateLayouts are the layouts that are recognised, each with or without a time of day.
// The first ones come in pairs that differ in the order of day and month.
var dateLayouts = [...]string{
	"2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006", "2.1.2006", "1.2.2006",
	"2/1/06", "1/2/06", "2-1-06", "1-2-06", "2.1.06", "1.2.06",
	ISOLayout, "2006-1-2", "2006/1/2", "2006.1.2", "2006-01", "2006年1月2日", CompactLayout,
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2 Jan 06", "2Jan2006",
	"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Jan 2006", "January 2006",
	"Mon, 2 Jan 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
}

// A LayoutSet has bit i set for dateLayouts[i].
type LayoutSet uint64

const (
	AllLayouts LayoutSet = 1<<len(dateLayouts) - 1
	DayFirst   LayoutSet = 0b010101010101
	MonthFirst           = DayFirst << 1
)

func (s LayoutSet) First() string { return dateLayouts[bits.TrailingZeros64(uint64(s))] }

// Fitting returns the members of the set that can read a cell.
func (s LayoutSet) Fitting(cell string) LayoutSet {
	if len(cell) < 6 || len(cell) > 64 {
		return 0
	}
	date, _ := cutClock(cell)
	shape := punctuation(strings.TrimSuffix(date, ".0"))
	for rest := s; rest != 0; rest &= rest - 1 {
		// Comparing the punctuation first spares most layouts the cost of a parse error.
		if layoutShapes[bits.TrailingZeros64(uint64(rest))] == shape {
			if _, ok := Date(rest.First(), cell); ok {
				continue
			}
		}
		s &^= rest & -rest
	}
	return s
}

var layoutShapes = func() (shapes [len(dateLayouts)]uint64) {
	for i, layout := range dateLayouts {
		shapes[i] = punctuation(layout)
	}
	return shapes
}()

// punctuation packs into a word the signs in a date, and whether it has digits, letters
// and a month's name. Without that last, every code such as AB1234 would be tried as a date.
func punctuation(date string) (shape uint64) {
	var kinds uint64
	for i := range len(date) {
		switch c := date[i]; {
		case IsDigit(c):
			kinds |= 1
		case c >= utf8.RuneSelf:
			kinds |= 2
		case startsWithMonth(date[i:]):
			kinds |= 4 | 8
		case c >= 'A':
			kinds |= 4
		case c != ' ':
			shape = shape<<8 | uint64(c)
		}
	}
	return shape<<8 | kinds
}

func startsWithMonth(s string) bool {
	const lower = 'a' - 'A'
	if len(s) < 3 {
		return false
	}
	switch string([]byte{s[0] | lower, s[1] | lower, s[2] | lower}) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec":
		return true
	}
	return false
}

func ExampleDate(layout string) string {
	return strings.Replace(time.Date(2024, time.December, 31, 23, 59, 0, 0, time.UTC).Format(layout), "Q12", "Q4", 1)
}

// Date returns a cell's days since 1970. The date may be followed by a time of day, which
// is UTC unless it names its offset. Q1 in a layout is a quarter, which counts as its first day.
func Date(layout, cell string) (days float64, ok bool) {
	date, seconds := cell, 0.0
	if !strings.Contains(layout, "04") { // a layout with minutes reads the time itself
		date, seconds = cutClock(cell)
	}
	if layout == ISOLayout {
		day, ok := ISODate(date)
		return (float64(day)*secondsPerDay + seconds) / secondsPerDay, ok
	}
	if layout == CompactLayout {
		date = strings.TrimSuffix(date, ".0") // as pandas writes integers among gaps
	}
	t, err := time.Parse(layout, date)
	ok = err == nil
	if strings.Contains(layout, "Q1") { // which package time took for a month
		t, ok = t.AddDate(0, 2*int(t.Month()-1), 0), ok && t.Month() <= 4
	}
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9 + seconds) / secondsPerDay, ok
}

// IsCompactDate reports whether a number is also a date such as 20240131, from 1900 to 2099.
func IsCompactDate(cell string) bool {
	if len(cell) < len(CompactLayout) || cell[:2] != "19" && cell[:2] != "20" {
		return false
	}
	_, ok := Date(CompactLayout, cell)
	return ok
}

// ISODate is time.Parse for ISOLayout, many times as fast.
func ISODate(date string) (days int, ok bool) {
	if len(date) != len(ISOLayout) || date[4] != '-' || date[7] != '-' {
		return 0, false
	}
	century, year, month, day := twoDigits(date), twoDigits(date[2:]), twoDigits(date[5:]), twoDigits(date[8:])
	if century < 0 || year < 0 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	// Months are counted from March of the year -400, so that a leap day ends its year.
	months := uint(12*(400+100*century+year) + month - 3)
	first := daysBefore(months)
	return int(first) + day - 1 - int(daysBefore(12*2370-2)), uint(day) <= daysBefore(months+1)-first
}

func daysBefore(months uint) uint {
	years := months / 12
	return 365*years + years/4 - years/100 + years/400 + (153*(months%12)+2)/5
}

func IsDigit(c byte) bool { return c-'0' <= 9 }

// twoDigits returns the number that the first two bytes spell, or -1.
func twoDigits(s string) int {
	if len(s) < 2 || !IsDigit(s[0]) || !IsDigit(s[1]) {
		return -1
	}
	return int(s[0]-'0')*10 + int(s[1]-'0')
}

// Layout translates a layout such as DD/MM/YYYY or %d/%m/%Y into the notation of package time.
func Layout(format string) (string, error) {
	layout := format
	if strings.Contains(format, "%") {
		layout = strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "01", "%d", "02", "%e", "2", "%b", "Jan",
			"%B", "January", "%a", "Mon", "%A", "Monday", "%j", "002", "%H", "15", "%I", "3", "%M", "04",
			"%S", "05", ".%f", "", "%p", "PM", "%z", "Z0700", "%F", ISOLayout, "%T", "15:04:05").Replace(format)
	} else if !strings.Contains(format, "06") {
		layout = strings.NewReplacer("HH:MM", "15:04", "HH.MM", "15.04", "HHMM", "1504", "SS", "05", "YYYY", "2006", "YY", "06",
			"MMMM", "January", "MMM", "Jan", "MM", "01", "M", "01", "DD", "02", "D", "02").Replace(strings.ToUpper(format))
	}
	if layout != format && strings.ContainsAny(layout, "/.- ") {
		// Between signs, a day or a month may lack its leading zero.
		layout = strings.NewReplacer("2006", "2006", "002", "002", "0102", "0102", "0201", "0201", "01", "1", "02", "2").Replace(layout)
	}
	if t, err := time.Parse(layout, ExampleDate(layout)); err != nil || t.Year() != 2024 {
		return "", fmt.Errorf("--date-format %s is not a layout such as DD/MM/YYYY or %%m/%%d/%%Y", words.Quote(format))
	}
	return layout, nil
}
