//go:build linux && (amd64 || arm64) && !nompi

package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// load binds the library that the user named, or else the first of these that the system has.
func load(libraries []library) (b *binding, file string, err error) {
	// UCX, which either library may load, would take signals that Go's runtime needs.
	if err := errors.Join(os.Setenv("UCX_ERROR_SIGNALS", ""), os.Setenv("UCX_DEBUG_SIGNO", "0")); err != nil {
		return nil, "", err
	}
	if file := os.Getenv(LibraryVariable); file != "" {
		if b, err = bind(file); err != nil {
			err = fmt.Errorf("%s names no MPI library: %w; install openmpi-bin or mpich, and unset it or correct it", LibraryVariable, err)
		}
		return b, file, err
	}
	var first error
	var packages []string
	for _, l := range libraries {
		if b, err = bind(l.file); err == nil {
			return b, l.file, nil
		}
		first = cmp.Or(first, err)
		if l.install != "" {
			packages = append(packages, l.install)
		}
	}
	return nil, "", fmt.Errorf("--mpi needs an MPI library (%w); install %s, load your cluster's MPI module, or set %s to the library's path",
		first, strings.Join(packages, " or "), LibraryVariable)
}

// Open MPI's own handles are not constants, but the addresses of its variables.
var (
	mpichABI    = abi{world: 0x44000000, double: 0x4c00080b, sum: 0x58000003, inPlace: ^uintptr(0), funneled: 1}
	standardABI = abi{world: 0x101, double: 0x214, sum: 0x21, inPlace: 1, funneled: 1024} // of MPI 5.0
)

// hasStandardABI asks the library. One with an ABI of its own answers −1, or predates the question.
func hasStandardABI(handle uintptr) bool {
	address, err := purego.Dlsym(handle, "MPI_Abi_get_version")
	if err != nil {
		return false
	}
	var version func(major, minor *int32) int32
	purego.RegisterFunc(&version, address)
	var major, minor int32
	return version(&major, &minor) == 0 && major > 0
}

func bind(file string) (*binding, error) {
	handle, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_GLOBAL) // Open MPI's plug-ins need its symbols
	if err != nil {
		return nil, err
	}
	symbol := func(name string) uintptr {
		address, missing := purego.Dlsym(handle, name)
		err = cmp.Or(err, missing)
		return address
	}
	c := mpichABI
	if hasStandardABI(handle) {
		c = standardABI
	} else if world, err := purego.Dlsym(handle, "ompi_mpi_comm_world"); err == nil {
		c = abi{world: world, double: symbol("ompi_mpi_double"), sum: symbol("ompi_mpi_op_sum"), inPlace: 1, funneled: 1}
	}
	initThread, commRank, commSize := symbol("MPI_Init_thread"), symbol("MPI_Comm_rank"), symbol("MPI_Comm_size")
	allreduce, finalize, exit := symbol("MPI_Allreduce"), symbol("MPI_Finalize"), symbol("exit")
	if err != nil {
		return nil, err
	}

	b := &binding{abi: c, sumInPlace: func(values []float64) int32 {
		code, _, _ := purego.SyscallN(allreduce, c.inPlace, uintptr(unsafe.Pointer(&values[0])), uintptr(len(values)), c.double, c.sum, c.world)
		return int32(code)
	}}
	purego.RegisterFunc(&b.initThread, initThread)
	purego.RegisterFunc(&b.commRank, commRank)
	purego.RegisterFunc(&b.commSize, commSize)
	purego.RegisterFunc(&b.finalize, finalize)
	purego.RegisterFunc(&b.exit, exit)
	return b, nil
}

// Cores names the cores that this process may run on. Ranks that give the same name compete for them.
func Cores() string {
	host, _ := os.Hostname()
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // without it, a host's ranks are taken to share
	return fmt.Sprint(host, runtime.NumCPU(), allowed)
}
