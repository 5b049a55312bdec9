// Package scratch keeps on disk what memory has no room for.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unsafe"
)

// A File is a temporary file that only this process can reach. The system deletes it when it
// is closed or collected, and however the process ends. It is safe for concurrent use.
type File struct {
	file *os.File
	dir  string
}

// Create returns an empty file.
func Create() (*File, error) {
	f := &File{dir: folder()}
	var err error
	if f.file, err = createUnnamed(f.dir); err != nil {
		return nil, f.writeError(err)
	}
	return f, nil
}

// WriteAt writes all of p at an offset.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	return n, f.writeError(err)
}

// ReadAt fills p from an offset.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if err != nil {
		err = fmt.Errorf("cannot read back a temporary file in %s: %w", f.dir, cause(err))
	}
	return n, err
}

// Close deletes the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write a temporary file in %s: %w; make room there, or set %s to another folder", f.dir, cause(err), folderVariable)
}

// cause leaves out the file's name, which nobody can look up.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// A Value is a number that can be kept on disk as it lies in memory.
type Value interface{ uint16 | int32 | float64 }

// Bytes returns the memory of some values.
func Bytes[T Value](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
