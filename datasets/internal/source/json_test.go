package source

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzJSONRow checks that a row ends where package json finds its end, and is refused if that package
// refuses it, also after another row has taught the reader what to expect.
func FuzzJSONRow(f *testing.F) {
	const usual = `{"a":-1.5e3, "b":{"c":"x\n","d":[1,{}]},"e":null,"f":true}`
	for i := 1; i < len(usual); i++ {
		f.Add(usual[1:i] + usual[i+1:])
	}
	for _, value := range []string{"01", "-", "1.e1", "1e+", "+1", ".5", `"\x"`, "\"\t\"", "1,", `"` + strings.Repeat(`\\\"}`, 200) + `"`} {
		f.Add(`"a":` + value + "} {")
	}
	f.Fuzz(func(t *testing.T, rest string) {
		var want json.RawMessage
		invalid := json.NewDecoder(strings.NewReader("{" + rest)).Decode(&want)
		_, row, _ := splitJSON([]byte("{"+rest), true)
		r := newJSONReader(nil)
		require.NoError(t, r.readRow(usual, nil))
		err := r.readRow(string(row), nil)
		if invalid != nil || !utf8.Valid(row) {
			require.Error(t, err)
			return
		}
		require.Equal(t, string(want), string(row))
		if err != nil {
			require.Regexp(t, "twice|limit", err.Error())
		}
	})
}
