package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/mpi"
	"github.com/descent/descent/train"
)

type mpiFlags struct {
	MPI bool `name:"mpi" help:"Share the rows among the ranks that mpirun or srun started."`
}

// join meets the other ranks if the fit has --mpi, and leaves all output to the first.
func (c *console) join(f *fitCommand) (err error) {
	launch := mpi.Launched()
	switch {
	case !f.MPI && launch.Ranks != 1:
		ranks := "a launcher's"
		if launch.Ranks > 0 {
			ranks = strconv.Itoa(launch.Ranks)
		}
		return usage(fmt.Sprintf("this is one of %s ranks, which would overwrite each other's output; add --mpi to make one fit together, or unset %s to run on its own",
			ranks, launch.Variable))
	case !f.MPI:
		return nil
	case f.Data == nil:
		return usage("--mpi needs files to share among the ranks; name them")
	}
	if c.world, err = launch.Join(); err != nil {
		return err
	}
	if !c.leads() {
		c.stdout, c.quiet = bufio.NewWriter(io.Discard), true
	}
	return c.divideCores()
}

// divideCores keeps ranks that may run on the same cores from each using them all.
func (c *console) divideCores() error {
	all, err := collective.Gather(c.ranks(), mpi.Cores())
	rivals := 0
	for _, cores := range all {
		if cores == all[c.world.Rank()] {
			rivals++
		}
	}
	runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/max(1, rivals)))
	return err
}

// leads reports whether this process prints and writes.
func (c *console) leads() bool { return c.world == nil || c.world.Rank() == 0 }

// reducer is nil without --mpi.
func (c *console) reducer() train.Reducer {
	if c.world == nil {
		return nil
	}
	return c.world
}

// ranks serves one exchange, which no interruption may cut short.
func (c *console) ranks() *collective.Group {
	ranks, _ := collective.Begin(context.Background(), c.reducer())
	return ranks
}

// exit ends the process with the first rank's code. It waits for that rank to have its say, as a
// launcher kills the rest once one has failed.
func (c *console) exit(code int) {
	if c.world == nil {
		os.Exit(code)
	}
	first, err := collective.Broadcast(c.ranks(), 0, func() (int, error) { return code, nil })
	if err != nil {
		first = exitFailure
	}
	c.world.Exit(first)
}
