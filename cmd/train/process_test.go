//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// line has a title, so that a note on stderr says when it has been read.
const line = "# a title\nx,y\n1,3\n2,5\n3,8\n4,9\n"

func TestSignalsKeepTheOldModelAndPrintTheSummary(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Chdir(t.TempDir())
		require.NoError(t, os.WriteFile("m.json", []byte("old"), 0o666))
		// A signal that comes before the first iteration leaves no model to keep, so wait longer.
		var summary string
		for wait := 50 * time.Millisecond; (summary == "" || strings.Contains(summary, "after 0 ")) && wait < 20*time.Second; wait *= 3 {
			summary = interruptFit(t, signal, wait)
		}
		assert.Contains(t, summary, "Interrupted after")
		old, _ := os.ReadFile("m.json")
		assert.Equal(t, "old", string(old))
		assert.NoError(t, exec.Command("train", "show", "m.json.partial").Run())
	}
}

func interruptFit(t *testing.T, signal os.Signal, wait time.Duration) string {
	var stdout bytes.Buffer
	cmd := exec.Command("train", "-", "--optimizer=gd", "--step=1e-9", "--max-iter=2000000000", "--out=m.json")
	cmd.Stdin, cmd.Stdout = strings.NewReader(line), &stdout
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stderr).ReadString('\n')
	require.NoError(t, err)
	time.Sleep(wait)
	require.NoError(t, cmd.Process.Signal(signal))
	_, _ = io.Copy(io.Discard, stderr)
	require.Error(t, cmd.Wait())
	require.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
	return stdout.String()
}

func TestClosedPipesAreQuietAndCostNoModel(t *testing.T) {
	t.Chdir(t.TempDir())
	reader, closed, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer closed.Close()

	fit := exec.Command("train", "-", "--out=m.json")
	fit.Stdin, fit.Stdout, fit.Stderr = strings.NewReader(line), closed, closed
	require.NoError(t, fit.Run())

	var stderr bytes.Buffer
	predict := exec.Command("train", "predict", "m.json", "-")
	predict.Stdin, predict.Stdout, predict.Stderr = strings.NewReader("x\n"+strings.Repeat("1\n", 2_000_000)), closed, &stderr
	assert.NoError(t, predict.Run())
	assert.Empty(t, stderr.String())
}

func TestPredictKeepsOrderAndCountsAcrossChunks(t *testing.T) {
	t.Chdir(t.TempDir())
	fit := exec.Command("train", "-", "--out=m.json")
	fit.Stdin = strings.NewReader("c,y\na,low\nb,high\na,low\nb,high\na,low\n")
	require.NoError(t, fit.Run())

	in, want := bytes.NewBufferString("id,c\n"), bytes.NewBufferString("id,prediction\n")
	for i := range 600_000 {
		fmt.Fprintf(in, "%d,%s\n", i, []string{"a", "B", "new"}[i%3])
		fmt.Fprintf(want, "%d,%s\n", i, []string{"low", "high", "low"}[i%3])
	}
	var stderr bytes.Buffer
	predict := exec.Command("train", "predict", "m.json", "-", "--keep=id", "--threads=4")
	predict.Stdin, predict.Stderr = in, &stderr
	got, err := predict.Output()
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want.Bytes(), got))
	assert.Regexp(t, "200000 matched .* 200000 had an unseen level", stderr.String())
}
