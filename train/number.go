package train

import (
	"encoding/json"
	"math"

	"github.com/descent/descent/internal/words"
)

// A Number is NaN where it is not known. As JSON, one that is not finite is null.
type Number float64

var unknown = Number(math.NaN())

// Known reports whether n is finite.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	return n.appendJSON(nil), nil
}

func (n Number) appendJSON(text []byte) []byte {
	if !n.Known() {
		return append(text, "null"...)
	}
	return words.AppendExact(text, float64(n))
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(data []byte) error {
	*n = unknown
	return json.Unmarshal(data, (*float64)(n))
}
