package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// share writes a number that is usually between 0 and 1.
func share(n train.Number) string {
	if !(math.Abs(float64(n)) < 1000) {
		return words.Significant(n, 4)
	}
	if text := fmt.Sprintf("%.4f", n); text != "-0.0000" {
		return text
	}
	return "0.0000"
}

func capital(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

func twoPlaces(n train.Number) string {
	if !n.Known() {
		return words.Unknown
	}
	return fmt.Sprintf("%.2f", n)
}

func amount(n train.Number) string { return words.Significant(n, 5) }
