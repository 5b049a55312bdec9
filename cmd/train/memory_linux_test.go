package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noRoom leaves memory for few rows, so that most go to disk.
var noRoom = []string{"-", "--memory=50MB", "--threads=1"}

var manyRows = "x,c,y\n" + strings.Repeat("1.5,b,2\n2.5,a,3.5\n4,b,1\n", 100_000)

func TestStandardInputOnDiskGivesTheSameSummary(t *testing.T) {
	var summaries, notes [2]strings.Builder
	for i, args := range [][]string{{"-"}, noRoom} {
		cmd := exec.Command("train", append(args, "--holdout=0.1")...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(manyRows), &summaries[i], &notes[i]
		require.NoError(t, cmd.Run())
	}
	assert.Equal(t, summaries[0].String(), summaries[1].String())
	assert.NotContains(t, notes[0].String(), "temporary file")
	assert.Contains(t, notes[1].String(), "temporary file")
}

func TestTheSpillIsPrivateAndLeavesNothing(t *testing.T) {
	for code, end := range map[int]func(*os.Process, io.WriteCloser) error{
		exitOK: func(_ *os.Process, in io.WriteCloser) error { return in.Close() },
		exitFailure: func(_ *os.Process, in io.WriteCloser) error {
			fmt.Fprint(in, "1,\"open")
			return in.Close()
		},
		exitInterrupted: func(p *os.Process, _ io.WriteCloser) error { return p.Signal(os.Interrupt) },
		-1:              func(p *os.Process, _ io.WriteCloser) error { return p.Kill() },
	} {
		dir, cmd := t.TempDir(), exec.Command("train", noRoom...)
		cmd.Env = append(os.Environ(), "TMPDIR="+dir)
		in, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		_, err = io.WriteString(in, manyRows) // far more than the pipe holds
		require.NoError(t, err)

		open := openIn(dir, cmd.Process.Pid)
		assert.NotEmpty(t, open)
		for _, file := range open {
			assert.Equal(t, os.FileMode(0o600), file.Mode())
			assert.Zero(t, file.Sys().(*syscall.Stat_t).Nlink)
		}
		require.NoError(t, end(cmd.Process, in))
		_ = cmd.Wait()
		assert.Equal(t, code, cmd.ProcessState.ExitCode())
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}

// openIn returns the files of a folder that a process has open.
func openIn(dir string, pid int) (files []os.FileInfo) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		path, _ := os.Readlink(link)
		if info, err := os.Stat(link); err == nil && strings.HasPrefix(path, dir) {
			files = append(files, info)
		}
	}
	return files
}

func TestASpillThatCannotGrowIsAClearError(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", "ulimit -f 200; exec train "+strings.Join(noRoom, " "))
	cmd.Env, cmd.Stdin = append(os.Environ(), "TMPDIR="+dir), strings.NewReader(manyRows)
	out, _ := cmd.CombinedOutput()
	assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(out), "cannot write a temporary file in "+dir+": file too large; make room there, or set TMPDIR")
}
