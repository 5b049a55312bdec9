package scratch

import "bytes"

// A Buffer keeps what is written to it in memory, until there is so much that a File takes over.
type Buffer struct {
	// Memory is the most bytes to keep there.
	Memory int64

	memory bytes.Buffer
	file   *File
	size   int64
	err    error // why the contents are incomplete
}

// Size returns the number of bytes that Write has been given.
func (b *Buffer) Size() int64 { return b.size }

// Write appends p. After one has failed, so does every Write and ReadAt.
func (b *Buffer) Write(p []byte) (int, error) {
	if b.size += int64(len(p)); b.size <= b.Memory {
		return b.memory.Write(p)
	}
	if b.file == nil && b.err == nil {
		if b.file, b.err = Create(); b.err == nil {
			_, b.err = b.file.WriteAt(b.memory.Bytes(), 0)
		}
		b.memory = bytes.Buffer{}
	}
	if b.err == nil {
		_, b.err = b.file.WriteAt(p, b.size-int64(len(p)))
	}
	if b.err != nil {
		return 0, b.err
	}
	return len(p), nil
}

// ReadAt fills p from an offset. Calls may overlap each other, but not a Write.
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case b.err != nil:
		return 0, b.err
	case b.file != nil:
		return b.file.ReadAt(p, offset)
	}
	return bytes.NewReader(b.memory.Bytes()).ReadAt(p, offset)
}

// Close deletes the file, if there is one.
func (b *Buffer) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}
