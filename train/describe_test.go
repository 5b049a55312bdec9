package train_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

func TestVersion1FilesKeepTheirSummaries(t *testing.T) {
	for name, kind := range map[string]string{"logistic": "logistic", "network": "mlp"} {
		m, err := model.Load("../model/testdata/v1/" + name + ".json")
		require.NoError(t, err)
		r, err := train.Describe(m)
		require.NoError(t, err)
		assert.Equal(t, kind, r.Kind)
		assert.Equal(t, 200, r.Metrics.Train.Rows)
		assert.True(t, r.Status.Finished())
	}
}
