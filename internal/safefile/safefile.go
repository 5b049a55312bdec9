// Package safefile writes files so that a failure never costs what was there before.
package safefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinks ends the search through a loop of symbolic links.
const maxLinks = 40

// Write replaces a file by renaming a complete copy over it. It follows links, keeps
// permissions, and writes straight to a device or a pipe.
func Write(path string, data []byte) error {
	return WriteWith(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteWith is [Write] for contents that are too large to hold.
func WriteWith(path string, write func(io.Writer) error) error {
	if IsStream(path) {
		return explain(path, appendTo(path, write))
	}
	target := resolve(path)
	draft, err := createDraft(target)
	if err != nil {
		return explain(path, err)
	}
	defer os.Remove(draft.Name()) // it is gone already if all goes well
	if err := cmp.Or(write(draft), draft.Sync(), draft.Close()); err != nil {
		return explain(path, err)
	}
	return explain(path, os.Rename(draft.Name(), target))
}

// Check reports why [Write] would fail, as far as can be told without touching the file.
func Check(path string) error {
	if IsStream(path) {
		return nil
	}
	draft, err := createDraft(resolve(path))
	if err != nil {
		return explain(path, err)
	}
	return explain(path, cmp.Or(draft.Close(), os.Remove(draft.Name())))
}

// createDraft opens a new file beside target, with its permissions if it exists.
func createDraft(target string) (*os.File, error) {
	// A rename would replace a read-only file, which its owner does not want.
	if err := appendTo(target, func(io.Writer) error { return nil }); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	old, _ := os.Stat(target) // nil if there is none
	if old != nil {
		mode = old.Mode().Perm()
	}
	dir, _ := filepath.Split(target)
	draft, err := os.OpenFile(dir+".draft-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("its folder does not exist")
	}
	if err == nil && old != nil {
		_ = draft.Chmod(mode) // undoes the umask, on a file system that has permissions
	}
	return draft, err
}

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	a, b = resolve(a), resolve(b)
	return sameEntry(a, b) || filepath.Base(a) == filepath.Base(b) && sameEntry(filepath.Dir(a), filepath.Dir(b))
}

// IsStream reports whether path is a device or a pipe, which holds nothing to lose.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func sameEntry(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// resolve follows symbolic links, even to a file that does not exist.
func resolve(path string) string {
	for range maxLinks {
		dir, name := filepath.Split(path)
		if real, err := filepath.EvalSymlinks(dir + "."); err == nil {
			path = filepath.Join(real, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return path
}

func appendTo(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(write(f), f.Close())
}

// explain names the user's path rather than a temporary one.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
