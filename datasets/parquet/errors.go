package parquet

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/parquet-go/parquet-go"
)

var errDamaged = errors.New("the Parquet file is damaged or cut off")

// An unsupported error names something that a sound file may have, and that cannot be read.
type unsupported string

func (r unsupported) Error() string {
	return fmt.Sprintf("the Parquet file has %s, which cannot be read; write it again with the usual settings", string(r))
}

// explain puts an error of the library's in a user's terms. So it does a panic, which a damaged
// file can cause there, or here with an index out of range.
func explain(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
	_, known := errors.AsType[unsupported](*err)
	_, unreadable := errors.AsType[*fs.PathError](*err)
	switch {
	case *err == nil, known, unreadable:
	case strings.Contains((*err).Error(), "signed footer"): // the library has no error values for these two
		*err = unsupported("encrypted columns")
	case strings.Contains((*err).Error(), "rows with more than"):
		*err = fmt.Errorf("the Parquet file has more than the limit of %d columns; write it as CSV", parquet.MaxColumnIndex)
	default:
		*err = errDamaged
	}
}
