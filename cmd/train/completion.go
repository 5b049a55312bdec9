package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCommand) Help() string {
	return `source <(train completion bash)    # in ~/.bashrc
source <(train completion zsh)     # in ~/.zshrc, after compinit
train completion fish > ~/.config/fish/completions/train.fish`
}

func (s *completionCommand) Run(parsed *kong.Context, c *console) error {
	scripts := map[string]func(*kong.Application) []string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}
	c.print(scripts[s.Shell](parsed.Model)...)
	return nil
}

// choices returns the values to offer, between spaces. They come from the tag enum, or
// from the tag suggest where other values are allowed too.
func choices(v *kong.Value) string {
	list := os.Expand(cmp.Or(v.Enum, v.Tag.Get("suggest")), func(name string) string { return vocabulary[name] })
	return strings.NewReplacer(", ", " ", ",", " ").Replace(list)
}

func takesFile(v *kong.Value) bool { return v.Tag.Has("file") }

func commandNames(app *kong.Application) []string {
	var names []string
	for _, command := range app.Children {
		names = append(names, command.Name)
	}
	return names
}

// argumentChoices returns the words that a command takes in place of files, if it does.
func argumentChoices(app *kong.Application, command *kong.Node) string {
	if command.Name == "help" {
		return strings.Join(commandNames(app), " ")
	}
	if len(command.Positional) == 0 {
		return ""
	}
	return choices(command.Positional[0])
}

// brief shortens help to its first clause, which is safe between single quotes.
func brief(help string) string {
	for _, end := range []string{" (", ". ", ", such as"} {
		help, _, _ = strings.Cut(help, end)
	}
	return strings.NewReplacer("'", "’", "[", "(", "]", ")", `\`, "").Replace(strings.TrimSuffix(help, "."))
}

func bashScript(app *kong.Application) []string {
	lines := []string{
		"_train() {",
		`  local word=$2 previous=$3 command=` + app.DefaultCmd.Name + ` words= files=`,
		`  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}`,
		`  case ${COMP_WORDS[1]} in ` + strings.Join(commandNames(app), "|") + `) ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]};; esac`,
		`  case $command:$previous:$word in`,
	}
	for _, command := range app.Children {
		var names []string
		for _, f := range flagsOf(command) {
			names = append(names, spellings(f)...)
			if f.IsBool() {
				continue
			}
			answer := "words='" + choices(f.Value) + "'"
			if takesFile(f.Value) {
				answer = "files=1"
			}
			lines = append(lines, fmt.Sprintf("    %s:%s:*) %s;;", command.Name, strings.Join(spellings(f), ":*|"+command.Name+":"), answer))
		}
		lines = append(lines, fmt.Sprintf("    %s:*:-*) words='%s';;", command.Name, strings.Join(names, " ")))
		if words := argumentChoices(app, command); words != "" {
			lines = append(lines, fmt.Sprintf("    %s:*) words='%s';;", command.Name, words))
		}
	}
	return append(lines,
		`    *) files=1; ((COMP_CWORD == 1)) && words='`+strings.Join(commandNames(app), " ")+`';;`,
		`  esac`,
		`  local match`,
		`  COMPREPLY=()`,
		`  while IFS= read -r match; do COMPREPLY+=("$match"); done < <(`,
		`    compgen -W "$words" -- "$word"; [[ $files ]] && compgen -f -- "$word")`,
		"}",
		"complete -o filenames -F _train train",
	)
}

func zshScript(app *kong.Application) []string {
	lines := []string{
		"#compdef train",
		"_train() {",
		"  local command=" + app.DefaultCmd.Name,
		"  if ((CURRENT == 2)); then",
		"    local -a names=(",
	}
	for _, command := range app.Children {
		lines = append(lines, fmt.Sprintf("      '%s:%s'", command.Name, brief(command.Help)))
	}
	lines = append(lines, "    )", "    _describe command names",
		"  elif [[ $words[2] == ("+strings.Join(commandNames(app), "|")+") ]]; then",
		"    command=$words[2]; shift words; ((CURRENT--))", "  fi", "  case $command in")
	for _, command := range app.Children {
		lines = append(lines, "    "+command.Name+`) _arguments \`)
		for _, f := range flagsOf(command) {
			value := ""
			if !f.IsBool() {
				value = ":" + f.PlaceHolder + ":" + zshAction(choices(f.Value), takesFile(f.Value))
			}
			for _, name := range spellings(f) {
				lines = append(lines, fmt.Sprintf(`      '*%s[%s]%s' \`, name, brief(f.Help), value))
			}
		}
		words := argumentChoices(app, command)
		lines = append(lines, "      '*:argument:"+zshAction(words, words == "")+"';;")
	}
	return append(lines, "  esac", "}", `if [[ $funcstack[1] == _train ]]; then _train "$@"; else compdef _train train; fi`)
}

func zshAction(words string, file bool) string {
	switch {
	case file:
		return "_files"
	case words == "":
		return " "
	}
	return "(" + words + ")"
}

func fishScript(app *kong.Application) []string {
	lines := []string{
		"function __train_in",
		"  set -l word (commandline -opc)[2]",
		`  contains -- "$word" ` + strings.Join(commandNames(app), " ") + "; or set word " + app.DefaultCmd.Name,
		"  test $word = $argv[1]",
		"end",
	}
	for _, command := range app.Children {
		lines = append(lines, fmt.Sprintf("complete -c train -n 'test (count (commandline -opc)) = 1' -a %s -d '%s'", command.Name, brief(command.Help)))
		complete := "complete -c train -n '__train_in " + command.Name + "'"
		if words := argumentChoices(app, command); words != "" {
			lines = append(lines, complete+" -f -a '"+words+"'")
		}
		for _, f := range flagsOf(command) {
			line := complete + strings.NewReplacer(" --", " -l ", " -", " -s ").Replace(" "+strings.Join(spellings(f), " "))
			if takesFile(f.Value) {
				line += " -r"
			} else if !f.IsBool() {
				line += " -x -a '" + choices(f.Value) + "'"
			}
			lines = append(lines, line+" -d '"+brief(f.Help)+"'")
		}
	}
	return lines
}
