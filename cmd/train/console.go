package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/descent/descent/internal/mpi"
	"github.com/descent/descent/internal/plainjson"
	"github.com/descent/descent/internal/terminal"
)

// A console takes results to stdout and all else to stderr. It cleans every line, so
// that a user's text cannot act on the terminal.
type console struct {
	stdout *bufio.Writer // keeps its first error for flush
	stderr *os.File
	screen *os.File // stdout, if that is a terminal
	quiet  bool
	began  time.Time
	world  *mpi.World // nil without --mpi
}

func newConsole(stdout, stderr *os.File) *console {
	c := &console{stdout: bufio.NewWriter(stdout), stderr: stderr, began: time.Now()}
	if isTerminal(stdout) {
		c.screen = stdout
	}
	return c
}

// print writes lines of the result.
func (c *console) print(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(c.stdout, terminal.Clean(line))
	}
}

// printPage writes text that has been cleaned already, and may be coloured.
func (c *console) printPage(text string) { fmt.Fprint(c.stdout, text) }

// colourful readies the terminal for colour, and reports whether to use it.
func (c *console) colourful() bool {
	return c.screen != nil && os.Getenv("NO_COLOR") == "" && terminal.EnableColour(c.screen)
}

// printJSON writes v as the result.
func printJSON[T any](c *console, v T) error {
	text, err := plainjson.Marshal(v)
	if err == nil {
		fmt.Fprintln(c.stdout, terminal.CleanJSON(string(text)))
	}
	return err
}

// note tells the user what is worth knowing but is no part of the result.
func (c *console) note(notes ...string) {
	if c.quiet {
		return
	}
	for _, note := range notes {
		fmt.Fprintln(c.stderr, "note:", terminal.Clean(note))
	}
}

func (c *console) complain(lines ...string) {
	for i, line := range lines {
		lines[i] = terminal.Clean(line)
	}
	if c.leads() {
		fmt.Fprintln(c.stderr, "train:", strings.Join(lines, "\n"))
	}
}

func (c *console) flush() error {
	err := c.stdout.Flush()
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to standard output: %w", cause.Err)
	}
	return err
}
