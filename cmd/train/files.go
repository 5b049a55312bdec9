package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/descent/descent/internal/safefile"
)

// A namedPath is a path and the flag that gave it.
type namedPath struct{ flag, path string }

// checkFiles expands the patterns among the inputs, and refuses an output that cannot be
// written or would replace another file of the run. The tag file marks a path as "in" or
// "out", the tag beside gives the suffix of a second file that an output may bring, and the
// tag replaces names an input flag whose file an output may take over.
func checkFiles(parsed *kong.Context, writes bool) error {
	var inputs []string
	var outputs []namedPath
	byFlag, replaces := map[string]string{}, map[string]string{}
	for _, v := range given(parsed) {
		switch role := v.Tag.Get("file"); {
		case role == "in" && v.IsSlice():
			paths := expand(v.Target.Interface().([]string))
			v.Target.Set(reflect.ValueOf(paths))
			inputs = append(inputs, paths...)
		case role == "in":
			inputs, byFlag[v.Name] = append(inputs, v.Target.String()), v.Target.String()
		case role == "out" && writes:
			replaces["--"+v.Name] = v.Tag.Get("replaces")
			outputs = append(outputs, namedPath{"--" + v.Name, v.Target.String()})
			if suffix := v.Tag.Get("beside"); suffix != "" && !safefile.IsStream(v.Target.String()) {
				outputs = append(outputs, namedPath{"--" + v.Name, v.Target.String() + suffix})
			}
		}
	}
	if first := slices.Index(inputs, "-"); first >= 0 && slices.Contains(inputs[first+1:], "-") {
		return usage("standard input can be read only once")
	}
	for i, out := range outputs {
		protected := slices.DeleteFunc(slices.Clone(inputs), func(in string) bool { return in == byFlag[replaces[out.flag]] })
		if err := checkOutput(out, protected, outputs[:i]); err != nil {
			return err
		}
	}
	return nil
}

func checkOutput(out namedPath, inputs []string, others []namedPath) error {
	if out.path == "-" {
		return usage(out.flag + " needs a file's name, as standard output takes the result")
	}
	if safefile.IsStream(out.path) {
		return nil
	}
	for _, in := range inputs {
		if holds(in, out.path) {
			return fmt.Errorf("%s would write into the input %s, and be read as data; name a file outside that folder", out.flag, in)
		}
		if in == "-" && redirects(os.Stdin, out.path) || in != "-" && safefile.Same(in, out.path) {
			return fmt.Errorf("%s would replace the input %s; name another file", out.flag, out.path)
		}
	}
	for _, other := range others {
		if safefile.Same(other.path, out.path) {
			return fmt.Errorf("%s and %s would both write %s; name another file for one", other.flag, out.flag, out.path)
		}
	}
	if redirects(os.Stdout, out.path) {
		return fmt.Errorf("%s and standard output would both write %s; name another file for one", out.flag, out.path)
	}
	return safefile.Check(out.path)
}

// holds reports whether a folder has a path within it, at any depth.
func holds(folder, path string) bool {
	path, _ = filepath.Abs(path)
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if safefile.Same(folder, parent) {
			return true
		}
	}
	return false
}

// redirects reports whether a standard stream is the file at path.
func redirects(stream *os.File, path string) bool {
	open, errOpen := stream.Stat()
	named, errNamed := os.Stat(path)
	return errOpen == nil && errNamed == nil && os.SameFile(open, named)
}

// expand does a shell's work on patterns that were quoted, or typed on Windows. A file
// that has the very name comes first.
func expand(patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // a malformed pattern is a plain name
		if _, err := os.Lstat(pattern); err == nil || len(matches) == 0 {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths
}
