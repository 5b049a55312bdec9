package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
)

const (
	// progressDelay is how long the user waits before seeing progress.
	progressDelay = 500 * time.Millisecond
	refresh       = 100 * time.Millisecond
)

// showStatus keeps a line on a terminal's stderr up to date until stop is called, which
// erases it. The line is asked for on every refresh, even before it is shown.
func (c *console) showStatus(line func() string) (stop func()) {
	if !c.watched() {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(refresh)
		defer ticker.Stop()
		for drawn := false; ; {
			select {
			case <-ticker.C:
				if text := line(); time.Since(c.began) > progressDelay {
					c.drawStatus(text)
					drawn = true
				}
			case <-stopping:
				if drawn {
					c.drawStatus("")
				}
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// watched reports whether someone is there to see progress.
func (c *console) watched() bool { return !c.quiet && isTerminal(c.stderr) }

// drawStatus overwrites the whole line with spaces, which every terminal understands.
func (c *console) drawStatus(text string) {
	columns, _, err := term.GetSize(int(c.stderr.Fd()))
	if err != nil || columns < 2 {
		columns = 80
	}
	text = terminal.Cut(terminal.Clean(text), columns-1)
	fmt.Fprint(c.stderr, "\r", text, strings.Repeat(" ", columns-1-terminal.Width(text)), "\r")
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// timeLeft words an estimate in seconds, or nothing if it is not worth stating.
func timeLeft(hedge string, seconds float64) string {
	switch {
	case !(seconds >= 0 && seconds < 1e6):
		return ""
	case seconds < 100:
		return fmt.Sprintf("  %s %.0f s left", hedge, max(1, seconds))
	}
	return "  " + hedge + " " + words.Duration(time.Duration(seconds)*time.Second) + " left"
}
