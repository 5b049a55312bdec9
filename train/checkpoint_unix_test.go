//go:build unix

package train_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// These tests run themselves again in a process of its own, with this variable naming the checkpoint.
const checkpointVariable = "DESCENT_TEST_CHECKPOINT"

func rerun(t *testing.T, checkpoint string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), checkpointVariable+"="+checkpoint)
	return child
}

// saveHeavy is a fit that spends nearly all its time saving, once it has a Checkpoint.
func saveHeavy(t *testing.T) (*datasets.Table, train.Options) {
	return newStudy(1, 8, 2, 0, model.Squared{}).table(t), train.Options{Hidden: []int{100, 100}, Epochs: 100}
}

func TestAKillDuringASaveLeavesAWholeCheckpoint(t *testing.T) {
	table, opts := saveHeavy(t)
	if path := os.Getenv(checkpointVariable); path != "" {
		opts.Checkpoint, opts.CheckpointEvery = path, time.Nanosecond
		opts.Observer = func(p train.Progress) (err error) {
			if p.Iteration == 2 {
				_, err = fmt.Println("saving")
			}
			return err
		}
		finish(t, table, opts)
		return
	}
	want := finish(t, table, opts).Model.Layers
	for delay := range 6 {
		opts.Resume = filepath.Join(t.TempDir(), "checkpoint")
		child := rerun(t, opts.Resume)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		require.True(t, bufio.NewScanner(out).Scan())
		time.Sleep(time.Duration(delay) * 900 * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		_ = child.Wait() // it reports the kill
		assert.Equal(t, want, finish(t, table, opts).Model.Layers)
	}
}

// A limit on the size of files fails a write halfway, as a full disk does.
func TestAFullDiskCostsNeitherTheCheckpointNorTheFit(t *testing.T) {
	table, opts := saveHeavy(t)
	if path := os.Getenv(checkpointVariable); path != "" {
		var limit syscall.Rlimit
		require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: limit.Max}))
		defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)

		opts.Epochs, opts.Resume, opts.Checkpoint, opts.CheckpointEvery = 10, path, path, time.Nanosecond
		r, err := train.Fit(t.Context(), table, opts)
		require.ErrorContains(t, err, "cannot write "+path)
		assert.Equal(t, train.Completed, r.Status)
		assert.Equal(t, 10, r.Iterations)
		return
	}
	dir := t.TempDir()
	opts.Epochs, opts.Checkpoint = 5, filepath.Join(dir, "checkpoint")
	finish(t, table, opts)
	before, err := os.ReadFile(opts.Checkpoint)
	require.NoError(t, err)

	out, err := rerun(t, opts.Checkpoint).CombinedOutput()
	require.NoError(t, err, string(out))
	after, err := os.ReadFile(opts.Checkpoint)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 1)
}
