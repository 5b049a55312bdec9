// Train fits a model to a table, and predicts with it. Run train --help for the manual.
package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"reflect"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/internal/option"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms/formula"
	"github.com/descent/descent/train"
)

// commands is the grammar. A command is a struct of flags with the method
// Run(context.Context, *console) error, and a method Help that returns its examples.
// [checkFlags], [checkFiles] and [choices] explain the tags zero, file and suggest.
type commands struct {
	Fit      fitCommand      `cmd:"" default:"withargs" help:"Fit a model to a table, and say how good it is. This is the default command."`
	Predict  predictCommand  `cmd:"" help:"Print a saved model's predictions as CSV."`
	Evaluate evaluateCommand `cmd:"" help:"Measure a saved model on labelled data."`
	Explain  explainCommand  `cmd:"" help:"Say which columns drive a saved model, and how."`
	Show     showCommand     `cmd:"" help:"Print a saved model's summary or coefficients, or compare models."`
	Compare  compareCommand  `cmd:"" help:"Race several optimizers or step sizes on one objective."`
	Export   exportCommand   `cmd:"" help:"Write a saved model as ONNX or as Go source."`

	Completion completionCommand `cmd:"" help:"Print a completion script for bash, zsh or fish."`
	Manual     helpCommand       `cmd:"" name:"help" help:"Explain a command."`

	Quiet   bool        `short:"q" help:"Print no progress and no notes."`
	Help    helpFlag    `short:"h" help:"Explain the command."`
	Version versionFlag `help:"Print the version."`
}

// vocabulary fills the ${names} in the tags help and suggest.
var vocabulary = kong.Vars{
	"losses":     strings.Join(family.Losses(), ", "),
	"models":     strings.Join(train.Models(), ", "),
	"optimizers": strings.Join(train.Optimizers(), ", "),
}

const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitUnfinished  = 3
	exitInterrupted = 130
)

// A usageError is the fault of the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usage(message string) error { return usageError{errors.New(message)} }

// An unfinishedError ends a fit that gave a result, but not the one that was asked for.
type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() error { return e.error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // a second Ctrl-C ends the process at once
	signal.Ignore(syscall.SIGPIPE) // a reader that leaves early must not cost the model
	c := newConsole(os.Stdout, os.Stderr)
	c.exit(run(ctx, os.Args[1:], c))
}

func run(ctx context.Context, args []string, c *console) int {
	err := execute(ctx, args, c)
	switch flushed := c.flush(); {
	case flushed == nil:
	case !terminal.ClosedPipe(flushed):
		err = flushed
	case terminal.ClosedPipe(err):
		err = nil // the reader has all that it wants
	}
	err = c.ranks().End(err)
	code := exitCode(ctx, err)
	switch code {
	case exitOK:
	case exitInterrupted:
		c.complain("interrupted")
	default:
		if _, pointed := errors.AsType[*formula.Error](err); pointed {
			c.complain(strings.Split(message(err), "\n")...)
		} else {
			c.complain(message(err))
		}
	}
	return code
}

func execute(ctx context.Context, args []string, c *console) error {
	var cli commands
	cli.Fit.Parameters, cli.Compare.Parameters = parameterFlags(), parameterFlags()
	parser := kong.Must(&cli, kong.Name("train"), kong.NoDefaultHelp(), vocabulary, kong.Bind(c),
		kong.KindMapper(reflect.Int, kong.MapperFunc(decimalIntegers)), kong.KindMapper(reflect.Uint64, kong.MapperFunc(decimalIntegers)))
	if err := checkSpelling(parser, args); err != nil {
		return err
	}
	parsed, err := parser.Parse(attachValues(parser.Model, args))
	if errors.Is(err, errAnswered) {
		return nil
	} else if err != nil {
		return usageError{err}
	}
	c.quiet = cli.Quiet
	if err := c.join(&cli.Fit, parsed.Selected().Name == "fit"); err != nil {
		return err
	}
	if err := c.ranks().End(prepare(parsed, c.leads())); err != nil {
		return err
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run()
}

func prepare(parsed *kong.Context, writes bool) error {
	if err := checkFlags(parsed); err != nil {
		return err
	}
	if err := applyShared(parsed.Selected()); err != nil {
		return err
	}
	return checkFiles(parsed, writes)
}

func exitCode(ctx context.Context, err error) int {
	_, misused := errors.AsType[usageError](err)
	_, unfinished := errors.AsType[unfinishedError](err)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil, errors.Is(err, context.Canceled):
		return exitInterrupted
	case misused, errors.Is(err, train.ErrOptions):
		return exitUsage
	case unfinished:
		return exitUnfinished
	}
	return exitFailure
}

// message has flags for options, and leaves out the system call that a file's error names.
func message(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Error() == err.Error() {
		return e.Path + ": " + e.Err.Error()
	}
	return option.AsFlags(err)
}
