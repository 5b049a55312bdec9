package source

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/descent/descent/datasets/internal/chunk"
)

// A RowError is a fault on a line of a file.
type RowError struct {
	File    string
	Line    int
	Message string
}

func (e *RowError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Locate puts the file, and the line if it is known, in front of an error.
func (s *File) Locate(err error) error {
	if at, ok := errors.AsType[*chunk.LineError](err); ok {
		return &RowError{s.Name, s.Line + at.Line, at.Message}
	}
	return FileError(s.Name, err)
}

// FileError puts the file's name in front of an error, once.
func FileError(name string, err error) error {
	if pathErr, ok := err.(*fs.PathError); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// A WiderRow ends a pass at a row that fills so many fields, which is more than the first rows did.
type WiderRow struct {
	Input *Input
	Width int
}

func (WiderRow) Error() string { return "a row is wider than the first ones" }
