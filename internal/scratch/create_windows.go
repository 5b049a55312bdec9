package scratch

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const folderVariable = "TMP"

// createUnnamed has the system delete the file with its last handle, as Windows cannot
// remove the name of an open one.
func createUnnamed(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, "descent-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
