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
func (c *console) join(f *fitCommand, fitting bool) (err error) {
	launch := mpi.Launched()
	switch {
	case !f.MPI && launch.Ranks != 1:
		ranks, remedy := "a launcher's", "unset "+launch.Variable+" to run on its own"
		if launch.Ranks > 0 {
			ranks = strconv.Itoa(launch.Ranks)
		}
		if fitting {
			remedy = "add --mpi to make one fit together, or " + remedy
		}
		return usage(fmt.Sprintf("this is one of %s ranks, which would overwrite each other's output; %s", ranks, remedy))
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
	sharing, err := c.countAlike(mpi.Cores()) // ranks that may run on the same cores divide them
	runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/sharing))
	return err
}

// countAlike counts the ranks that give the same text as this one, itself included.
func (c *console) countAlike(own string) (count int, err error) {
	all, err := collective.Gather(c.ranks(), own)
	for _, text := range all {
		if text == own {
			count++
		}
	}
	return max(1, count), err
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
