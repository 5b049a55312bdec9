package design

import (
	"unsafe"

	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/internal/storage"
)

const (
	// smallState is not worth a file, however little room the table has left.
	smallState = 1 << 20
	// trimRows is how many rows a pass visits before it hands back their state's memory.
	trimRows = 1 << 15
)

// PerRow returns so many zeros for each of this machine's rows, on disk if the table has left no
// room for them. Use them within a pass, which keeps only the part in hand in memory.
func PerRow[T scratch.Value](r Rows, each int) (*scratch.Array[T], error) {
	n := each * r.Table.Rows()
	if int64(n)*int64(unsafe.Sizeof(T(0))) > max(smallState, (storage.Of(r.Table).Room()-storage.FitBytes)/2) {
		return scratch.OnDisk[T](n)
	}
	return &scratch.Array[T]{Values: make([]T, n)}, nil
}

// trimAt is called with the rows that a pass reaches, among them each multiple of trimRows.
func trimAt(row int) {
	if row%trimRows == 0 {
		scratch.Trim()
	}
}

// NewClasses puts every row in class 0.
func (r *Rows) NewClasses() (err error) {
	if r.classes, err = PerRow[uint16](*r, 1); err == nil {
		r.Class = r.classes.Values
	}
	return err
}

// RenumberClasses moves the rows of each class to the one listed for it.
func (r *Rows) RenumberClasses(to []uint16) {
	for row, class := range r.classes.Values {
		trimAt(row)
		r.classes.Values[row] = to[class]
	}
}
