package parse

import (
	"strconv"
	"strings"
)

// cutClock splits a timestamp into its date and the seconds since that date's midnight in
// UTC. Anything else comes back whole.
func cutClock(cell string) (date string, seconds float64) {
	colon := strings.IndexByte(cell, ':')
	if colon < 4 || !IsDigit(cell[colon-1]) {
		return cell, 0
	}
	start, hour := colon-2, twoDigits(cell[colon-2:])
	if hour < 0 {
		start, hour = colon-1, int(cell[colon-1]-'0')
	}
	seconds, ok := parseClock(hour, cell[colon+1:])
	if !ok || cell[start-1] != ' ' && cell[start-1] != 'T' {
		return cell, 0
	}
	return strings.TrimRight(cell[:start-1], ", "), seconds
}

// parseClock reads what follows the hour: mm[:ss[.fff]] [AM|PM] [zone].
func parseClock(hour int, s string) (seconds float64, ok bool) {
	minute, second, fraction := twoDigits(s), 0, 0.0
	if minute < 0 {
		return 0, false
	}
	s = s[2:]
	if len(s) >= 3 && s[0] == ':' {
		second, s = twoDigits(s[1:]), s[3:]
		if len(s) > 1 && (s[0] == '.' || s[0] == ',') {
			scale := 1.0
			for s = s[1:]; s != "" && IsDigit(s[0]); s = s[1:] {
				fraction, scale = 10*fraction+float64(s[0]-'0'), 10*scale
			}
			fraction /= scale
		}
	}
	offset, ok := 0, true
	if s != "" {
		s = strings.ToUpper(strings.TrimSpace(s))
		if pm := strings.HasPrefix(s, "PM"); hour <= 12 && (pm || strings.HasPrefix(s, "AM")) {
			hour, s = hour%12, s[2:]
			if pm {
				hour += 12
			}
		}
		offset, ok = parseZone(strings.TrimSpace(s))
	}
	return float64(3600*hour+60*minute+second-offset) + fraction, ok && hour <= 24 && minute < 60 && second >= 0 && second <= 60
}

// parseZone returns the seconds east of UTC that Z, UTC, GMT, +hh, +hhmm or +hh:mm stands for.
func parseZone(zone string) (offset int, ok bool) {
	zone = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(zone, " UTC"), "UTC"), "GMT")
	if zone == "" || zone == "Z" {
		return 0, true
	}
	hours, minutes := twoDigits(zone[1:]), 0
	if hours < 0 || zone[0] != '+' && zone[0] != '-' {
		return 0, false
	}
	if rest := strings.TrimPrefix(zone[3:], ":"); rest != "" {
		minutes = twoDigits(rest)
		if minutes < 0 || len(rest) != 2 {
			return 0, false
		}
	}
	offset = 3600*hours + 60*minutes
	if zone[0] == '-' {
		offset = -offset
	}
	return offset, true
}

// clockHours reads a time of day or a duration: 1:30 PM, -36:15:00 or 2 days 04:00:00.
func clockHours(cell string) (hours float64, ok bool) {
	before, rest, found := strings.Cut(cell, ":")
	if !found {
		return 0, false
	}
	days, sign := 0, 1.0
	if count, after, found := strings.Cut(before, " day"); found {
		var err error
		if days, err = strconv.Atoi(count); err != nil {
			return 0, false
		}
		before = strings.TrimLeft(after, "s, +")
	} else if strings.HasPrefix(before, "-") {
		before, sign = before[1:], -1
	}
	if before == "" || len(before) > 9 || SkipDigits(before, 0) < len(before) {
		return 0, false
	}
	hour, _ := strconv.Atoi(before)
	seconds, ok := parseClock(hour%24, rest)
	return sign * (secondsPerDay*float64(days+hour/24) + seconds) / 3600, ok
}
