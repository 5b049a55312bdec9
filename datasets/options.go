package datasets

import (
	"cmp"
	"context"

	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/option"
)

// Header says whether a file's first row names its columns.
type Header int

// The choices of Header.
const (
	HeaderAuto Header = iota // decide from the first rows
	HeaderYes
	HeaderNo
)

// Options say how to read a file. The zero value works everything out from the file.
type Options struct {
	// Separator is one ASCII character, or "tab" or "space". Spaces separate in runs.
	Separator string
	Header    Header
	// Sheet names the sheet of a workbook to read. The default is the first that holds a table.
	Sheet string
	// Skip is the number of lines to pass over at the top of each file.
	Skip int
	// NA lists more markers of a missing cell. Numeric ones are compared by value.
	NA []string
	// Decimal is the decimal mark, "." or ",".
	Decimal string
	// DateFormat is a date layout such as DD/MM/YYYY, %d/%m/%Y or 02/01/2006.
	DateFormat string
	// Encoding names the text encoding as HTML, IANA or Python does. The default is UTF-8.
	Encoding string
	// Categorical names columns to read as Text, whatever they look like.
	Categorical []string

	// Expect lists the columns of a saved model. Each is read with the Kind, Unit and Layout
	// given, and all other columns are passed over. One that the file lacks is not an
	// error until Table.Find is asked for it.
	Expect []Column
	// Spelling is that of the file which the model was trained on.
	Spelling Spelling
	// Keep names columns whose cells Table.Kept returns.
	Keep []string

	// Memory limits the bytes that the table's rows take, together with a fit on
	// them. Rows that do not fit go to a temporary file. Zero means half of the
	// memory that the machine has or its cgroup allows.
	Memory int64
	// Threads limits the goroutines that parse. Zero means GOMAXPROCS.
	Threads int
	// Progress, if set, is told how many bytes are read and how many there are, or zero
	// if that is unknown. Its calls do not overlap.
	Progress func(done, total int64)

	chunkBytes int // in place of the usual size, to test the cuts
}

// Check reports what is wrong with the options whatever the file. Reading checks them too.
func (o Options) Check() error {
	_, errPlan := newPlan(context.Background(), o, 0)
	_, errEncoding := source.FindEncoding(o.Encoding)
	return asFields(cmp.Or(errPlan, errEncoding))
}

// asFields words an error for a Go program. Messages are written with flags, which the command shows.
func asFields(err error) error {
	return option.AsFields[Options](err, map[string]string{"header": "Options.Header = HeaderYes", "no-header": "Options.Header = HeaderNo"})
}

// Spelling records how a file spelled its cells.
type Spelling struct {
	// NA lists the markers that Options.NA added.
	NA []string `json:"na,omitempty"`
	// Decimal is the decimal mark. It settles a later file whose numbers read both ways.
	Decimal string `json:"decimal,omitempty"`
	// Subheaders counts the rows of units or descriptions below the header.
	Subheaders int `json:"subheaders,omitempty"`
}
