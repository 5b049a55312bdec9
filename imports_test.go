package descent_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/descent/descent/"

func TestImportsPointOneWay(t *testing.T) {
	heavy := []string{"parquet", "excelize", "purego", module + "cmd"}
	for name, forbidden := range map[string][]string{
		"optimizers": {"gorgonia", "gonum", module + "datasets", module + "model", module + "train"},
		"datasets":   {"gorgonia", module + "optimizers", module + "model", module + "train"},
		"model":      {module + "optimizers", module + "train"},
		"train":      {module + "report", module + "export"},
	} {
		out, err := exec.Command("go", "list", "-deps", "./"+name).Output()
		require.NoError(t, err)
		for dependency := range strings.FieldsSeq(string(out)) {
			for _, word := range append(forbidden, heavy...) {
				assert.NotContains(t, dependency, word, "%s must not depend on it", name)
			}
		}
	}
}
