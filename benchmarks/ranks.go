package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/descent/descent/train"
)

// launchers keep the ranks on this machine's shared memory.
var launchers = []struct {
	name    string
	command []string
}{
	{"Open MPI", []string{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host", "localhost",
		"--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "0"}},
	{"MPICH", []string{"mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-genv", "UCX_TLS", "self,sm"}},
}

// ranks races two single-threaded ranks against one, under each MPI that is installed. The
// whole job includes MPI's start, which no number of ranks shortens.
func (b *bench) ranks(w workload) error {
	const goal = 1.8
	path, err := b.file(w)
	if err != nil {
		return err
	}
	for _, l := range launchers {
		if _, err := exec.LookPath(l.command[0]); err != nil {
			continue
		}
		var phases [2]struct{ load, fit []float64 }
		job := func(ranks int) contender {
			args := slices.Concat(l.command[1:], []string{"-n", strconv.Itoa(ranks), b.train, path, "--mpi", "--threads", "1", "--json"}, w.flags())
			return func() (answer, error) {
				s, seconds, err := summaryOf(exec.Command(l.command[0], args...))
				if err != nil {
					return answer{}, err
				}
				p := &phases[ranks-1]
				p.load, p.fit = append(p.load, s.Seconds.Load), append(p.fit, s.Seconds.Fit)
				return answer{Name: "one rank", Seconds: seconds, Value: float64(s.Objective)}, nil
			}
		}
		r, err := b.race("two ranks of "+l.name+", whole job", goal, job(2), job(1))
		if err != nil {
			return err
		}
		r.check = r.agreement("objectives")
		r.print()
		printPhase := func(name string, two, one []float64) {
			r.name, r.ours.Seconds, r.theirs.Seconds, r.check = "two ranks of "+l.name+", "+name, median(two), median(one), ""
			r.print()
		}
		printPhase("reading", phases[1].load, phases[0].load)
		printPhase("fitting", phases[1].fit, phases[0].fit)
	}
	return nil
}

func summaryOf(job *exec.Cmd) (s train.Summary, seconds float64, err error) {
	began := time.Now()
	out, err := job.Output()
	if seconds = time.Since(began).Seconds(); err != nil {
		return s, 0, fmt.Errorf("%s: %w", job.Path, err)
	}
	err = json.Unmarshal(out, &s)
	return s, seconds, err
}
