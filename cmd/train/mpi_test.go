//go:build linux && (amd64 || arm64) && !nompi

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/mpi"
	"github.com/descent/descent/train"
)

// launchers keep the ranks on this machine's shared memory and loopback.
var launchers = map[string][]string{
	"Open MPI": {"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host", "localhost",
		"--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "1"},
	"MPICH": append([]string{"mpirun.mpich"}, loopback...),
}

// loopback does so for any MPICH.
var loopback = []string{"-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-genv", "UCX_TLS", "self,sm", "-genv", "FI_PROVIDER", "shm"}

// A job runs the command in a directory of its own, under a launcher.
type job struct {
	*testing.T
	launcher []string
	dir      string
}

func underEachMPI(t *testing.T, test func(job)) {
	for name, launcher := range launchers {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(launcher[0]); err != nil {
				t.Skip(name, "is not installed")
			}
			j := job{t, launcher, t.TempDir()}
			j.write("d.csv", sortedByClass(600))
			test(j)
		})
	}
}

// sortedByClass has quoted line breaks, and a level that only its last rows have.
func sortedByClass(rows int) string {
	rng, text := rand.New(rand.NewPCG(1, 2)), "x,z,kind,y\n"
	for i := range rows {
		class, kind := 2*i/rows, []string{"a", "\"b\nb\"", "c"}[rng.IntN(2+i/(rows-30))]
		text += fmt.Sprintf("%.4f,%.4f,%s,%s\n", rng.NormFloat64()+float64(class), rng.Float64(), kind, []string{"no", "yes"}[class])
	}
	return text
}

func (j job) write(name, text string) {
	require.NoError(j, os.WriteFile(filepath.Join(j.dir, name), []byte(text), 0o666))
}

// command starts no launcher for 0 ranks. A job that hangs is ended, and so fails its test.
func (j job) command(ranks int, words ...string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	if ranks > 0 {
		words = slices.Concat(j.launcher, []string{"-n", strconv.Itoa(ranks)}, words)
	}
	ctx, cancel := context.WithTimeout(j.Context(), 2*time.Minute)
	j.Cleanup(func() {
		assert.NotErrorIs(j, ctx.Err(), context.DeadlineExceeded, "the job hung")
		cancel()
	})
	cmd, stdout, stderr = exec.CommandContext(ctx, words[0], words[1:]...), new(bytes.Buffer), new(bytes.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.dir, stdout, stderr, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, stdout, stderr
}

func (j job) run(ranks int, line string) (stdout, stderr string, code int) {
	cmd, out, errs := j.command(ranks, strings.Fields(line)...)
	_ = cmd.Run() // the code says how it went
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// fit requires that standard output hold one summary and no more.
func (j job) fit(ranks int, flags string) (s train.Summary) {
	if ranks > 0 {
		flags += " --mpi"
	}
	stdout, stderr, code := j.run(ranks, "train --json "+flags)
	require.Zero(j, code, stderr+stdout) // MPICH's launcher complains on standard output
	require.NoError(j, json.Unmarshal([]byte(stdout), &s), stdout)
	return s
}

func TestMPIGivesTheObjectiveOfOneProcess(t *testing.T) {
	underEachMPI(t, func(j job) {
		const flags = "d.csv --holdout 0.2 --out m.json"
		want := j.fit(0, flags)
		for ranks := 1; ranks <= 4; ranks++ {
			require.NoError(j, os.Remove(filepath.Join(j.dir, "m.json")))
			got := j.fit(ranks, flags)
			assert.InEpsilon(j, float64(want.Objective), float64(got.Objective), 1e-9)
			assert.InEpsilon(j, float64(want.Metrics.Holdout.AUC), float64(got.Metrics.Holdout.AUC), 1e-9)
		}
		assert.FileExists(j, filepath.Join(j.dir, "m.json"))

		j.fit(2, "d.csv --target z --model poisson --report r.html")
		assert.FileExists(j, filepath.Join(j.dir, "r.html"))
	})
}

func TestMPIStopsAllRanksWithOneMessage(t *testing.T) {
	underEachMPI(t, func(j job) {
		text := sortedByClass(600)
		j.write("bad.csv", text+"1,2\n"+strings.Repeat("1,2,a,no\n", 9))
		for line, want := range map[string]string{
			"train bad.csv --mpi":               fmt.Sprintf(`train: bad.csv:%d: "1,2" has 2 fields`, 1+strings.Count(text, "\n")),
			"train d.csv --mpi --out no/m.json": "train: cannot write no/m.json",
		} {
			stdout, stderr, code := j.run(3, line)
			assert.Equal(j, exitFailure, code)
			assert.Equal(j, 1, strings.Count(stderr, want), stderr)
			assert.Empty(j, stdout)
		}

		_, stderr, code := j.run(2, "train d.csv --out m.json")
		assert.Equal(j, exitUsage, code)
		assert.Contains(j, stderr, "add --mpi")
		assert.NoFileExists(j, filepath.Join(j.dir, "m.json"))

		_, stderr, code = j.run(2, "train show m.json")
		assert.Equal(j, exitUsage, code)
		assert.NotContains(j, stderr, "--mpi", "only a fit has that flag")
	})
}

func TestMPIRefusesUnlikeProcessors(t *testing.T) {
	if strings.HasSuffix(kernel.Path(), " Go") {
		t.Skip("there is no narrower path to step down to")
	}
	underEachMPI(t, func(j job) {
		_, stderr, code := j.run(1, "train d.csv --mpi : -n 1 env GODEBUG=cpu.avx2=off,cpu.asimd=off train d.csv --mpi")
		assert.Equal(j, exitFailure, code)
		assert.Contains(j, stderr, "round differently")
	})
}

const slowFit = "d.csv --optimizer gd --step 1e-7 --checkpoint run.ckpt"

// signalSecondRank does so once slowFit is under way, and returns the job's exit code.
func (j job) signalSecondRank(signal syscall.Signal) int {
	cmd, _, _ := j.command(2, "sh", "-c", "echo $$ > pid$OMPI_COMM_WORLD_RANK$PMI_RANK; exec train --mpi --max-iter 2000000000 --checkpoint-every 50ms "+slowFit)
	require.NoError(j, cmd.Start())
	require.Eventually(j, func() bool {
		_, err := os.Stat(filepath.Join(j.dir, "run.ckpt"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	text, err := os.ReadFile(filepath.Join(j.dir, "pid1"))
	require.NoError(j, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(j, err)
	require.NoError(j, syscall.Kill(pid, signal))
	require.Error(j, cmd.Wait())
	return cmd.ProcessState.ExitCode()
}

func TestMPIIsInterruptedThroughAnyRank(t *testing.T) {
	underEachMPI(t, func(j job) { assert.Equal(j, exitInterrupted, j.signalSecondRank(syscall.SIGTERM)) })
}

func TestMPIEndsWithAKilledRankAndResumes(t *testing.T) {
	underEachMPI(t, func(j job) {
		j.signalSecondRank(syscall.SIGKILL)

		// A budget that is spent already shows where the checkpoint stands.
		summary := func(ranks int, flags string) (s train.Summary) {
			stdout, stderr, _ := j.run(ranks, "train --json "+flags)
			require.NoError(j, json.Unmarshal([]byte(stdout), &s), stderr)
			return s
		}
		saved := summary(0, "d.csv --optimizer gd --step 1e-7 --resume run.ckpt --max-iter 1").Iterations
		budget := " --max-iter " + strconv.Itoa(saved+5)
		resumed := summary(2, slowFit+budget+" --mpi --resume run.ckpt --trace t.csv")
		assert.InEpsilon(j, float64(summary(0, slowFit+budget).Objective), float64(resumed.Objective), 1e-12)
		trace, err := os.ReadFile(filepath.Join(j.dir, "t.csv"))
		require.NoError(j, err)
		assert.LessOrEqual(j, bytes.Count(trace, []byte("\n")), 7, "it carries on, and does not start again")
	})
}

func TestMPIUnderALauncherThatHidesTheSize(t *testing.T) {
	underEachMPI(t, func(j job) {
		if j.launcher[0] == "mpirun.mpich" {
			j.launcher = append(slices.Clone(j.launcher), "-pmi-port")
		}
		const bare = "env -u OMPI_COMM_WORLD_SIZE train d.csv --json"
		stdout, stderr, code := j.run(2, bare)
		assert.Equal(j, exitUsage, code)
		assert.Contains(j, stderr, "add --mpi")
		assert.Empty(j, stdout)

		stdout, stderr, code = j.run(2, bare+" --mpi")
		assert.Zero(j, code, stderr)
		assert.Equal(j, 1, strings.Count(stdout, "\n"), "one fit prints one summary")
	})
}

func TestMPIWithEitherABIOfMPICH5(t *testing.T) {
	prefix := os.Getenv("DESCENT_TEST_MPICH5")
	if prefix == "" {
		t.Skip("set DESCENT_TEST_MPICH5 to the folder where MPICH 5 is installed")
	}
	j := job{t, append([]string{filepath.Join(prefix, "bin", "mpiexec")}, loopback...), t.TempDir()}
	j.write("d.csv", sortedByClass(600))
	want := j.fit(0, "d.csv")
	for _, library := range []string{"libmpi.so.12", "libmpi_abi.so.1"} {
		t.Setenv(mpi.LibraryVariable, filepath.Join(prefix, "lib", library))
		assert.InEpsilon(t, float64(want.Objective), float64(j.fit(2, "d.csv").Objective), 1e-9, library)

		// The launcher kills the other ranks if one ends without having said that it is done.
		j.write("linger.sh", "train d.csv --mpi && sleep $((2 * PMI_RANK)) && echo rank $PMI_RANK ended")
		stdout, stderr, code := j.run(2, "sh linger.sh")
		assert.Zero(t, code, stderr)
		assert.Contains(t, stdout, "rank 1 ended", library)
	}
}

func TestMPIReadsItsEnvironment(t *testing.T) {
	j := job{T: t, dir: t.TempDir()}
	j.write("d.csv", sortedByClass(100))
	for line, want := range map[string]string{
		"DESCENT_MPI_LIBRARY=/none/libmpi.so train d.csv --mpi": "install openmpi-bin or mpich",
		"SLURM_STEP_NUM_TASKS=4 train d.csv":                    "one of 4 ranks",
		"PMI_PORT=127.0.0.1:0 train d.csv":                      "unset PMI_PORT",
		"PMIX_RANK=0 train d.csv":                               "unset PMIX_RANK",
		"PMIX_RANK=0 SLURM_STEP_NUM_TASKS=1 train d.csv":        "",
		"SLURM_NTASKS=4 train d.csv":                            "", // a batch script's one process
		"SLURM_STEP_NUM_TASKS=4 PMI_SIZE=1 train d.csv":         "",
	} {
		_, stderr, code := j.run(0, "env "+line)
		assert.Contains(t, stderr, want)
		assert.Equal(t, want == "", code == exitOK, line)
	}
}
