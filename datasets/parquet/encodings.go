package parquet

import "strconv"

// The encodings.
const (
	plain                = 0
	plainDictionary      = 2
	runLength            = 3
	deltaBinaryPacked    = 5
	deltaLengthByteArray = 6
	deltaByteArray       = 7
	runLengthDictionary  = 8
	byteStreamSplit      = 9
)

// appendPlain appends at most limit values of a rarer encoding in the plain one. Width is that
// of a cellType.
func appendPlain(dst []byte, encoding int, values stream, width, limit int) []byte {
	switch encoding {
	case byteStreamSplit:
		check(width > 0)
		n := len(values) / width
		dst = resize(dst, n*width)
		for b := range width {
			for i, part := range values.take(n) {
				dst[i*width+b] = part
			}
		}
	case deltaBinaryPacked:
		check(width == 4 || width == 8)
		for _, v := range readDeltas(&values, limit) {
			dst = le.AppendUint64(dst, uint64(v))[:len(dst)+width]
		}
	case deltaLengthByteArray:
		return appendStrings(dst, nil, values, width, limit)
	case deltaByteArray:
		prefixes := readDeltas(&values, limit)
		return appendStrings(dst, prefixes, values, width, limit)
	default:
		refuse("encoding " + strconv.Itoa(encoding))
	}
	return dst
}

// appendStrings appends strings whose lengths all come first. If there are prefixes, each
// starts with so many bytes of the one before.
func appendStrings(dst []byte, prefixes []int64, values stream, width, limit int) []byte {
	var value stream
	for i, length := range readDeltas(&values, limit) {
		shared := 0
		if prefixes != nil {
			shared = int(int32(prefixes[i]))
		}
		value = append(value.take(shared), values.take(int(int32(length)))...)
		if width == 0 {
			dst = le.AppendUint32(dst, uint32(len(value)))
		}
		check(len(dst)+len(value) <= maxPageBytes)
		dst = append(dst, value...)
	}
	return dst
}

// readDeltas reads integers that are stored as differences, in blocks of packed miniblocks.
// Those of 32 bits wrap round, so only their lower half is right.
func readDeltas(s *stream, limit int) []int64 {
	blockSize, miniblocks, count := s.uvarint(), s.uvarint(), s.uvarint()
	check(count <= uint64(min(limit, maxPageBytes/8)) && blockSize <= maxPageBytes && miniblocks > 0 && blockSize >= miniblocks)
	size := int(blockSize / miniblocks)
	values := append(make([]int64, 0, count+1), s.varint())
	for len(values) < int(count) {
		least := s.varint()
		for _, width := range s.take(int(miniblocks)) {
			from := len(values)
			if from == int(count) {
				break
			}
			check(width <= 64)
			values = values[:min(from+size, int(count))]
			check(len(*s) >= (len(values)-from)*int(width)/8)
			unpack(values[from:], s.take(min(size*int(width)/8, len(*s))), int(width))
			for i := from; i < len(values); i++ {
				values[i] += values[i-1] + least
			}
		}
	}
	return values[:count]
}
