package match

import (
	"strings"

	"github.com/descent/descent/internal/kernel"
)

// Numbers returns the values of those markers of a missing cell that are numbers, and so match by value.
func Numbers(markers []string) (values []float64) {
	for _, marker := range markers {
		marker = strings.TrimSpace(marker)
		if v, length := kernel.ScanDecimal(marker, '.'); length > 0 && length == len(marker) {
			values = append(values, v)
		}
	}
	return values
}
