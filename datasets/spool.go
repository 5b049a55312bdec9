package datasets

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/descent/descent/internal/scratch"
)

// spoolMemory is how much of a stream is remembered in memory before a file takes over.
const spoolMemory = 4 << 20

// A spool remembers what it reads from a stream, since a late row can prove the first
// rows misleading and the stream must then be read again.
type spool struct {
	ctx    context.Context
	source io.Reader
	path   string // of a named pipe, which the first read opens as the source
	forget bool   // the stream is read only once

	memory []byte
	file   *scratch.File
	size   int64
	lost   error // why the copy is incomplete; it matters only if the copy is needed
}

// rewind returns the stream from its start.
func (s *spool) rewind() io.Reader {
	return io.MultiReader(io.NewSectionReader(s, 0, s.size), s)
}

func (s *spool) Read(p []byte) (int, error) {
	if s.source == nil {
		pipe, err := os.Open(s.path)
		if err != nil {
			return 0, err
		}
		s.source = pipe
	}
	// A stream can block for ever, and cancelling must not wait for it.
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = s.source.Read(p)
		done <- err
	}()
	select {
	case <-s.ctx.Done():
		return 0, s.ctx.Err()
	case err := <-done:
		if !s.forget {
			s.remember(p[:n])
		}
		return n, err
	}
}

func (s *spool) remember(p []byte) {
	s.size += int64(len(p))
	if s.size <= spoolMemory {
		s.memory = append(s.memory, p...)
		return
	}
	if s.file == nil && s.lost == nil {
		if s.file, s.lost = scratch.Create(); s.lost == nil {
			_, s.lost = s.file.WriteAt(s.memory, 0)
		}
		s.memory = nil
	}
	if s.lost == nil {
		_, s.lost = s.file.WriteAt(p, s.size-int64(len(p)))
	}
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case s.lost != nil:
		return 0, fmt.Errorf("the stream must be read again, but no copy could be kept: %w", s.lost)
	case s.file != nil:
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if pipe, ok := s.source.(*os.File); ok && s.path != "" {
		_ = pipe.Close()
	}
}
