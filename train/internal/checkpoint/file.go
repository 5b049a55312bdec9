package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/network"
)

// A checkpoint's file is this line, then the checkpoint as a gob, then a CRC-32 of both.
// Its number rises whenever the saved flags or state change.
const header = "descent checkpoint 2\n"

// A checkpoint is an unfinished fit, and what it was a fit of.
type checkpoint struct {
	Flags    []savedFlag
	Rows     int
	Columns  []string // the target, the features, and then the options' terms
	Checksum uint64   // of their cells
	// Runs has one run, or one for each class that is fitted against the rest.
	Runs []savedRun
}

// A savedFlag is a flag and its value, which is empty by default.
type savedFlag struct{ Flag, Value string }

// A savedRun has either the optimizer's whole state or just its point.
type savedRun struct {
	Iteration int
	Snapshot  []byte
	X         []float64
	Watch     network.WatchState
}

// blank returns the checkpoint of a fit that has not begun.
func blank(s Settings, data columns.Labelled, features []*datasets.Column) (c checkpoint, err error) {
	c = checkpoint{Rows: data.Rows.Total(), Columns: []string{data.Target.Name}}
	for _, flag := range s.Flags {
		c.Flags = append(c.Flags, savedFlag{flag[0], flag[1]})
	}
	for _, column := range features {
		c.Columns = append(c.Columns, column.Name)
	}
	c.Columns = append(c.Columns, s.Terms...)
	c.Checksum, err = design.Checksum(data.Rows, features)
	return c, err
}

func (s savedFlag) String() string {
	switch s.Value {
	case "":
		return "no --" + s.Flag
	case "true":
		return "--" + s.Flag
	}
	return "--" + s.Flag + " " + s.Value
}

// mismatch says why a fit cannot carry on from c, or is empty if it can.
func (c *checkpoint) mismatch(now *checkpoint) string {
	for i, was := range c.Flags[:min(len(c.Flags), len(now.Flags))] {
		if is := now.Flags[i]; is != was {
			return fmt.Sprintf("it was made with %s, and this run has %s", was, is)
		}
	}
	switch {
	case c.Rows != now.Rows:
		return fmt.Sprintf("it was made from %s, and this table has %d", words.Count(c.Rows, "row"), now.Rows)
	case len(c.Columns) > 0 && c.Columns[0] != now.Columns[0]:
		return fmt.Sprintf("its target is %q, and this run's is %q", c.Columns[0], now.Columns[0])
	case !slices.Equal(c.Columns, now.Columns):
		return "it was made from other feature columns"
	case c.Checksum != now.Checksum:
		return "it was made from other data: the columns are the same, but some of their values differ"
	}
	return ""
}

func (c *checkpoint) write(path string) error {
	return safefile.WriteWith(path, func(file io.Writer) error {
		sum := crc32.NewIEEE()
		both := io.MultiWriter(file, sum)
		_, err := io.WriteString(both, header)
		return cmp.Or(err, gob.NewEncoder(both).Encode(c), binary.Write(file, binary.LittleEndian, sum.Sum32()))
	})
}

func read(path string) (*checkpoint, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(file, []byte(header)) {
		return nil, fmt.Errorf("%s is not a checkpoint of this release; --resume takes a file that --checkpoint wrote", path)
	}
	var c checkpoint
	end := len(file) - crc32.Size
	if end < len(header) || crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) ||
		gob.NewDecoder(bytes.NewReader(file[len(header):end])).Decode(&c) != nil {
		return nil, fmt.Errorf("%s: the checkpoint is damaged or cut off; start again without --resume", path)
	}
	return &c, nil
}
