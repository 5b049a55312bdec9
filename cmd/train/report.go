package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/report"
)

type reportFlags struct {
	Report string `file:"out" placeholder:"FILE.html" help:"Write a page of charts that needs no network."`
}

// writeReport writes the page that draw makes, if one was asked for and there is something to draw.
func (f *reportFlags) writeReport(parsed *kong.Context, draw func(command string) ([]byte, error)) error {
	if f.Report == "" {
		return nil
	}
	command := "train"
	for _, arg := range parsed.Args {
		command += " " + shellWord(arg)
	}
	page, err := draw(command)
	if errors.Is(err, report.ErrNoCharts) {
		return nil // the run's own ending says why
	} else if err != nil {
		return err
	}
	return safefile.Write(f.Report, page)
}

// shellWord quotes an argument for a command that the user may paste.
func shellWord(word string) string {
	escapes := strings.Contains(word, `\`) && filepath.Separator != '\\'
	if word != "" && !escapes && !strings.ContainsAny(word, " \t\n'\"$`&|;<>()*?[]{}!#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
