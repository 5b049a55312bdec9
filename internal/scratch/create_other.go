//go:build !windows

package scratch

import "os"

const folderVariable = "TMPDIR"

func createUnnamed(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "descent-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
