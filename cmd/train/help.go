package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/internal/terminal"
)

// errAnswered ends the parsing of a command line that a flag has answered in full.
var errAnswered = errors.New("answered")

// version is set by a release build, with -ldflags "-X main.version=v1.2.3".
var version string

type versionFlag bool

func (versionFlag) BeforeReset(c *console) error {
	built := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	c.print(fmt.Sprintf("train %s (%s, %s/%s)", cmp.Or(version, built), runtime.Version(), runtime.GOOS, runtime.GOARCH))
	return errAnswered
}

type helpFlag bool

func (helpFlag) BeforeReset(parsed *kong.Context, c *console) error {
	c.print(manual(parsed.Model, cmp.Or(parsed.Selected(), parsed.Model.DefaultCmd))...)
	return errAnswered
}

type helpCommand struct {
	Command string `arg:"" optional:"" help:"The command to explain."`
}

func (h *helpCommand) Run(parsed *kong.Context, c *console) error {
	command := findCommand(parsed.Model, cmp.Or(h.Command, parsed.Model.DefaultCmd.Name))
	if command == nil {
		return usage(fmt.Sprintf("there is no command %q; train --help lists them", h.Command))
	}
	c.print(manual(parsed.Model, command)...)
	return nil
}

func findCommand(app *kong.Application, name string) *kong.Node {
	if i := slices.IndexFunc(app.Children, func(n *kong.Node) bool { return n.Name == name }); i >= 0 {
		return app.Children[i]
	}
	return nil
}

// manual explains a command. A command's Help method gives its examples, and the default
// command's manual is that of the whole program.
func manual(app *kong.Application, command *kong.Node) terminal.Page {
	var p terminal.Page
	name := command.Name
	if command == app.DefaultCmd {
		name = "[" + name + "]"
	}
	for _, arg := range command.Positional {
		name += " " + argumentName(arg)
	}
	p.Section("Usage: train " + name + " [flags]")
	p.Section(command.Help)
	for _, arg := range command.Positional {
		p.Entry(argumentName(arg), arg.Help)
	}
	if command.Detail != "" {
		p.Section("Examples")
		p.Add(strings.Split(command.Detail, "\n")...)
	}
	if command == app.DefaultCmd {
		p.Section("Commands, each with its own --help")
		for _, other := range app.Children {
			p.Entry(other.Name, other.Help)
		}
	}
	listFlags(&p, flagsOf(command))
	if command == app.DefaultCmd {
		p.Section("Exit status")
		p.Say("0 finished, 1 bad input, 2 bad usage, 3 the fit did not finish, 130 interrupted.")
	}
	return p
}

// flagsOf returns a command's own flags and then those of every command.
func flagsOf(command *kong.Node) []*kong.Flag {
	return slices.DeleteFunc(slices.Concat(command.Flags, command.Parent.Flags), func(f *kong.Flag) bool { return f.Hidden })
}

func argumentName(arg *kong.Value) string {
	name := strings.ToUpper(arg.Name)
	if arg.IsSlice() {
		name += "..."
	}
	if !arg.Required {
		name = "[" + name + "]"
	}
	return name
}

// listFlags adds flags by group, in the order in which the groups first appear.
func listFlags(p *terminal.Page, flags []*kong.Flag) {
	var titles []string
	groups := map[string][]*kong.Flag{}
	for _, f := range flags {
		title := "Flags"
		if f.Group != nil {
			title = f.Group.Title
		}
		if groups[title] == nil {
			titles = append(titles, title)
		}
		groups[title] = append(groups[title], f)
	}
	for _, title := range titles {
		p.Section(title)
		for _, f := range groups[title] {
			p.Entry(flagUsage(f), f.Help)
		}
	}
}

// spellings returns the ways to write a flag.
func spellings(f *kong.Flag) []string {
	names := []string{"--" + f.Name}
	if f.Short != 0 {
		names = []string{"-" + string(f.Short), names[0]}
	}
	if f.Tag.Negatable != "" {
		names = append(names, "--no-"+f.Name)
	}
	return names
}

func flagUsage(f *kong.Flag) string {
	usage := strings.Join(spellings(f), ", ")
	if !f.IsBool() {
		usage += " " + f.FormatPlaceHolder()
	}
	return usage
}
