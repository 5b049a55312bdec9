package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/descent/descent/internal/scratch"
)

// SpoolMemory is how much of a stream is remembered in memory before a file takes over.
const SpoolMemory = 4 << 20

// A spool remembers what it reads from a stream, since a late row can prove the first
// rows misleading and the stream must then be read again.
type spool struct {
	ctx    context.Context
	source io.Reader
	path   string      // of a named pipe, which the first read opens as the source
	forget atomic.Bool // the rest is read only once

	copied scratch.Buffer
	err    error // what ended the source, which must end a second reading too
}

func newSpool(ctx context.Context, source io.Reader, path string) *spool {
	return &spool{ctx: ctx, source: source, path: path, copied: scratch.Buffer{Memory: SpoolMemory}}
}

// rewind returns the stream from its start.
func (s *spool) rewind() io.Reader {
	return io.MultiReader(io.NewSectionReader(s, 0, s.copied.Size()), s)
}

func (s *spool) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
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
	case s.err = <-done:
		if !s.forget.Load() {
			_, _ = s.copied.Write(p[:n]) // a failure matters only if the copy is read
		}
		return n, s.err
	}
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.copied.ReadAt(p, offset)
	if err != nil {
		err = fmt.Errorf("the stream must be read again, but no copy could be kept: %w", err)
	}
	return n, err
}

func (s *spool) close() {
	_ = s.copied.Close()
	if pipe, ok := s.source.(*os.File); ok && s.path != "" {
		_ = pipe.Close()
	}
}
