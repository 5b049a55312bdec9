// Package mpi joins a job that mpirun or srun started. It loads the system's Open MPI or
// MPICH at run time, so building it needs neither them nor a C compiler.
//
// It works on Linux, for amd64 and arm64. The build tag nompi leaves it out, which lets a build
// without cgo be linked statically.
package mpi

import (
	"os"
	"strconv"
)

// LibraryVariable is the environment variable that names the library to load.
const LibraryVariable = "DESCENT_MPI_LIBRARY"

// A Launch is what the environment says of how this process was started.
type Launch struct {
	// Variable gave the number of Ranks. It is empty, and Ranks is 1, without a launcher.
	Variable string
	Ranks    int

	libraries []library // that may go with the launcher, the likeliest first
}

// A library is a file to load, and the Debian package that brings it and its launcher.
type library struct{ file, install string }

var (
	openMPI = library{"libmpi.so.40", "openmpi-bin"}
	mpich   = library{"libmpich.so.12", "mpich"}
	// MPICH has this name outside Debian, as do the libraries that derive from it.
	mpichABI = library{file: "libmpi.so.12"}
)

// Launched reads the environment.
func Launched() Launch {
	// An mpirun inside a Slurm job overrules Slurm. SLURM_NTASKS would not do, as the one
	// process of a batch script has it too.
	for _, l := range []Launch{
		{Variable: "OMPI_COMM_WORLD_SIZE", libraries: []library{openMPI}},
		{Variable: "PMI_SIZE", libraries: []library{mpich, mpichABI}},
		{Variable: "SLURM_STEP_NUM_TASKS", libraries: []library{openMPI, mpich, mpichABI}},
	} {
		if l.Ranks, _ = strconv.Atoi(os.Getenv(l.Variable)); l.Ranks > 0 {
			return l
		}
	}
	return Launch{Ranks: 1, libraries: []library{openMPI, mpich, mpichABI}}
}
