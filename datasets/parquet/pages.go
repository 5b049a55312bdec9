package parquet

import (
	"bytes"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	maxPageBytes = math.MaxInt32 - padding
	// padding is the capacity that every buffer has past its end, for decoders that read ahead.
	padding = 64
)

// The types of page.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

type pageHeader struct {
	kind             int
	size, storedSize int
	cells, encoding  int

	levelEncoding int  // of a dataPage
	levelBytes    int  // of a dataPageV2, which does not compress its levels
	uncompressed  bool // nor always its values

	hasChecksum bool
	checksum    uint32
}

func parseHeader(data []byte) (h pageHeader, length int, err error) {
	defer catch(&err)
	t := newThrift(data)
	for id := range t.fields() {
		switch id {
		case 1:
			h.kind = t.count()
		case 2:
			h.size = t.count()
		case 3:
			h.storedSize = t.count()
		case 4:
			h.checksum, h.hasChecksum = uint32(t.int64()), true
		case 5, 7, 8:
			h.parseDetails(t)
		}
	}
	return h, len(data) - len(t.stream), nil
}

// parseDetails reads the part of a header that depends on its kind.
func (h *pageHeader) parseDetails(t *thrift) {
	for id := range t.fields() {
		switch v2 := h.kind == dataPageV2; {
		case id == 1:
			h.cells = t.count()
		case id == 2 && !v2, id == 4 && v2:
			h.encoding = t.count()
		case id == 3 && h.kind == dataPage:
			h.levelEncoding = t.count()
		case id == 5 && v2:
			h.levelBytes = t.count()
		case id == 7 && v2:
			h.uncompressed = !t.bool()
		}
	}
}

// A pager reads the pages of a chunk, which it shortens as it goes.
type pager struct {
	file io.ReaderAt
	chunk
	ahead []byte // the start of what is left of the chunk
	*buffers
}

// fetch makes ahead at least n bytes long, and reads a little more, for the next header.
func (p *pager) fetch(n int) {
	const more = 8 << 10
	check(int64(n) <= p.size)
	if have := len(p.ahead); have < n {
		p.stored = resize(p.stored, int(min(int64(n+more), p.size)))
		copy(p.stored, p.ahead)
		readAt(p.file, p.stored[have:], p.offset+int64(have))
		p.ahead = p.stored
	}
}

// pass passes over n bytes.
func (p *pager) pass(n int) {
	check(int64(n) <= p.size)
	p.ahead, p.offset, p.size = p.ahead[min(n, len(p.ahead)):], p.offset+int64(n), p.size-int64(n)
}

// header reads the next page's header, whose length shows only as it is parsed.
func (p *pager) header() pageHeader {
	for p.fetch(int(max(1, min(p.size, 128)))); ; p.fetch(len(p.ahead) + int(min(int64(len(p.ahead)), p.size-int64(len(p.ahead))))) {
		h, length, err := parseHeader(p.ahead)
		if err == nil {
			check(h.size <= maxPageBytes && h.cells <= math.MaxInt32)
			p.pass(length)
			return h
		}
		const longest = 16 << 20 // with statistics of long strings
		check(int64(len(p.ahead)) < min(p.size, longest))
	}
}

// body reads the page that a header starts. The levels are apart only in a dataPageV2.
// Both last until the next page is read.
func (p *pager) body(h pageHeader) (levels, values stream) {
	p.fetch(h.storedSize)
	values = p.ahead[:h.storedSize]
	p.pass(h.storedSize)
	check(!h.hasChecksum || crc32.ChecksumIEEE(values) == h.checksum)
	levels = values.take(h.levelBytes)
	if p.codec == uncompressed || h.uncompressed || len(values) == 0 {
		return levels, values
	}
	check(h.size >= h.levelBytes)
	p.inflated = resize(p.inflated, h.size-h.levelBytes)
	n, err := decompress(p.codec, p.inflated, values)
	check(err == nil && n == len(p.inflated))
	return levels, p.inflated
}

// resize returns n elements with any contents, and padding after them.
func resize[T byte | int32 | uint64 | float64](s []T, n int) []T {
	return slices.Grow(s[:0], n+padding)[:n]
}

// The codecs.
const (
	uncompressed = 0
	snappyCodec  = 1
	gzipCodec    = 2
	brotliCodec  = 4
	zstdCodec    = 6
	lz4Codec     = 7
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true)) // the options are valid
	return d
})

// decompress fills dst, and returns the length of what src holds.
func decompress(codec int, dst, src []byte) (int, error) {
	switch codec {
	case snappyCodec:
		if n, err := snappy.DecodedLen(src); n != len(dst) {
			return n, err
		}
		filled, err := snappy.Decode(dst, src)
		return len(filled), err
	case zstdCodec:
		filled, err := zstdDecoder().DecodeAll(src, dst[:0])
		return len(filled), err
	case lz4Codec:
		return lz4.UncompressBlock(src, dst)
	case brotliCodec:
		return io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case gzipCodec:
		z, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return io.ReadFull(z, dst)
	}
	refuse("LZO or Hadoop's LZ4 compression")
	return 0, nil
}
