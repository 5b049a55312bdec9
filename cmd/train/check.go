package main

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// checkSpelling catches a mistyped command, which would otherwise be taken for a file.
func checkSpelling(parser *kong.Kong, args []string) error {
	if len(args) == 0 || args[0] == "" || strings.ContainsAny(args[0], `-./\*`) || findCommand(parser.Model, args[0]) != nil {
		return nil
	}
	if _, err := os.Lstat(args[0]); err == nil {
		return nil
	}
	// Without a default command, the parser suggests the nearest ones.
	defer func(fit *kong.Node) { parser.Model.DefaultCmd = fit }(parser.Model.DefaultCmd)
	parser.Model.DefaultCmd = nil
	_, err := parser.Parse(args[:1])
	if _, nearest, found := strings.Cut(fmt.Sprint(err), "did you mean "); found {
		return usage(fmt.Sprintf("%q is neither a command nor a file; did you mean %s", args[0], nearest))
	}
	return fmt.Errorf("%q is neither a file nor a command; train --help lists the commands", args[0])
}

// attachValues joins a flag to a value that starts with a hyphen, as in --na -200, which
// the parser would take for a short flag.
func attachValues(app *kong.Application, args []string) []string {
	takesValue := map[string]bool{} // by spelling
	for _, command := range app.Children {
		for _, f := range flagsOf(command) {
			for _, name := range spellings(f) {
				takesValue[name] = !f.IsBool()
			}
		}
	}
	var joined []string
	for _, arg := range args {
		_, isFlag := takesValue[arg]
		last, hyphenated := len(joined)-1, strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && !isFlag
		if hyphenated && last >= 0 && takesValue[joined[last]] && strings.HasPrefix(joined[last], "--") {
			joined[last] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

// given returns the flags and arguments that are on the command line.
func given(parsed *kong.Context) []*kong.Value {
	var values []*kong.Value
	for _, step := range parsed.Path {
		value := step.Positional
		if step.Flag != nil {
			value = step.Flag.Value
		}
		if value != nil && !(value.IsSlice() && slices.Contains(values, value)) {
			values = append(values, value)
		}
	}
	return values
}

// checkFlags refuses a value that would be lost: one that a later one replaces, and a zero
// or empty one, which the library takes for "not given". The tag zero marks a flag whose
// zero means what it says.
func checkFlags(parsed *kong.Context) error {
	times := map[*kong.Value]int{}
	for _, v := range given(parsed) {
		if v.Flag == nil || v.IsBool() {
			continue
		}
		times[v]++
		switch {
		case v.IsMap() && times[v] > v.Target.Len():
			return usage("--" + v.Name + " is given twice for one column")
		case !v.IsCumulative() && times[v] > 1:
			return usage("--" + v.Name + " is given twice")
		case v.Tag.Has("zero") || !hasZero(v.Target):
		case v.Target.Kind() == reflect.String || v.Target.Type() == reflect.TypeFor[[]string]():
			return usage("--" + v.Name + " cannot be empty; leave it out for the default")
		default:
			return usage("--" + v.Name + " must be above 0; leave it out for the default")
		}
	}
	return nil
}

func hasZero(v reflect.Value) bool {
	if v.Kind() != reflect.Slice {
		return v.IsZero() || v.CanFloat() && v.Float() == 0
	}
	for _, element := range v.Seq2() {
		if hasZero(element) {
			return true
		}
	}
	return v.Len() == 0
}

// decimalIntegers reads 010 as ten. The parser's own way is that of Go's source, where it is eight.
func decimalIntegers(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("int")
	if err != nil {
		return err
	}
	text := fmt.Sprint(token.Value)
	if target.CanUint() {
		var n uint64
		n, err = strconv.ParseUint(text, 10, 64)
		target.SetUint(n)
	} else {
		var n int64
		n, err = strconv.ParseInt(text, 10, target.Type().Bits())
		target.SetInt(n)
	}
	if err != nil {
		return fmt.Errorf("%q is not a whole number in its range", text)
	}
	return nil
}
