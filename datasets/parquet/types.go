package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/cpu"

	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/scratch"
)

// The physical types.
const (
	noType = iota - 1
	booleanType
	int32Type
	int64Type
	int96Type
	floatType
	doubleType
	bytesType
	fixedType
)

// The logical types that change how a value is read.
const (
	decimalType   = 5
	dateType      = 6
	timeType      = 7
	timestampType = 8
	unsignedType  = 10
	float16Type   = 15
)

// An annotation says what a physical type stands for.
type annotation struct {
	logical int
	scale   int           // of a decimal
	unit    time.Duration // of a time or timestamp
}

// convertedTypes are the annotations of older files.
var convertedTypes = map[int]annotation{
	5: {logical: decimalType}, 6: {logical: dateType},
	7: {logical: timeType, unit: time.Millisecond}, 8: {logical: timeType, unit: time.Microsecond},
	9: {logical: timestampType, unit: time.Millisecond}, 10: {logical: timestampType, unit: time.Microsecond},
	13: {logical: unsignedType}, 14: {logical: unsignedType},
}

func readLogicalType(t *thrift) (a annotation) {
	for logical := range t.fields() {
		a.logical = logical
		for id := range t.fields() {
			switch {
			case logical == decimalType && id == 1:
				a.scale = int(t.int64())
			case logical == unsignedType && id == 2 && t.bool(): // isSigned
				a.logical = 0
			case (logical == timeType || logical == timestampType) && id == 2:
				for unit := range t.fields() {
					a.unit = [...]time.Duration{1: time.Millisecond, 2: time.Microsecond, 3: time.Nanosecond}[unit]
				}
			}
		}
	}
	return a
}

// A cellType says what the bytes of a value mean.
type cellType struct {
	kind    format.Kind
	boolean bool
	width   int // of a value, or zero if each has its own

	number func(value []byte) float64
	bulk   func(dst []float64, values []byte) // number for many values, if that is worth having
	spell  func(dst, value []byte) []byte
}

var le = binary.LittleEndian

func (e *element) cellType() cellType {
	c := e.storedType()
	integral := e.physical == int32Type || e.physical == int64Type
	switch {
	case e.logical == unsignedType && integral:
		return cellType{kind: format.Number, width: c.width,
			number: func(v []byte) float64 { return float64(unsigned(v)) },
			spell:  func(dst, v []byte) []byte { return strconv.AppendUint(dst, unsigned(v), 10) }}
	case e.logical == decimalType:
		return decimal(c.width, integral, e.scale)
	case e.logical == float16Type && c.width == 2:
		return fraction(2, halfFloat, 32)
	case e.logical == dateType && integral:
		c.kind, c.spell = format.Date, spellTime(func(v []byte) time.Time { return time.Unix(signed(v)*secondsPerDay, 0) })
	case e.logical == timestampType && integral:
		perSecond, unit := int64(time.Second/e.unit), int64(e.unit)
		return moment(c.width, func(v []byte) (seconds, nanoseconds int64) {
			return signed(v) / perSecond, signed(v) % perSecond * unit
		})
	case e.logical == timeType && integral:
		unit := e.unit
		return cellType{kind: format.Text, width: c.width, spell: func(dst, v []byte) []byte {
			return time.Time{}.Add(time.Duration(signed(v))*unit).AppendFormat(dst, "15:04:05.999999999")
		}}
	}
	return c
}

func (e *element) storedType() (c cellType) {
	switch e.physical {
	case booleanType:
		return cellType{kind: format.Text, boolean: true, spell: spellBytes}
	case int32Type:
		return cellType{kind: format.Number, width: 4, bulk: int32s, spell: spellInteger}
	case int64Type:
		return cellType{kind: format.Number, width: 8, bulk: int64s, spell: spellInteger}
	case int96Type:
		return moment(12, julianTime)
	case floatType:
		c = fraction(4, func(v []byte) float64 { return float64(math.Float32frombits(le.Uint32(v))) }, 32)
		c.bulk = floats
	case doubleType:
		if c = fraction(8, func(v []byte) float64 { return math.Float64frombits(le.Uint64(v)) }, 64); !cpu.IsBigEndian {
			c.bulk = func(dst []float64, values []byte) { copy(scratch.Bytes(dst), values) }
		}
	case bytesType:
		return cellType{kind: format.Text, spell: spellBytes}
	default:
		check(e.physical == fixedType && e.length > 0 && e.length <= maxPageBytes)
		return cellType{kind: format.Text, width: e.length, spell: spellBytes}
	}
	return c
}

// next takes one value from plainly encoded ones.
func (c *cellType) next(values *stream) []byte {
	if c.width == 0 {
		return values.sized()
	}
	return values.take(c.width)
}

// numbers converts as many plainly encoded values as dst has room for.
func (c *cellType) numbers(dst []float64, values *stream) {
	if c.bulk != nil {
		c.bulk(dst, values.take(len(dst)*c.width))
		return
	}
	for i := range dst {
		dst[i] = c.number(c.next(values))
	}
}

func int32s(dst []float64, values []byte) {
	for i := range dst {
		dst[i] = float64(int32(le.Uint32(values[4*i : 4*i+4])))
	}
}

func int64s(dst []float64, values []byte) {
	for i := range dst {
		dst[i] = float64(int64(le.Uint64(values[8*i : 8*i+8])))
	}
}

func floats(dst []float64, values []byte) {
	for i := range dst {
		dst[i] = float64(math.Float32frombits(le.Uint32(values[4*i : 4*i+4])))
	}
}

func signed(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(le.Uint32(v)))
	}
	return int64(le.Uint64(v))
}

func unsigned(v []byte) uint64 {
	if len(v) == 4 {
		return uint64(le.Uint32(v))
	}
	return le.Uint64(v)
}

func spellInteger(dst, v []byte) []byte { return strconv.AppendInt(dst, signed(v), 10) }

func spellBytes(dst, v []byte) []byte {
	if !utf8.Valid(v) {
		return hex.AppendEncode(dst, v)
	}
	return append(dst, v...)
}

// fraction is the type of numbers that are spelled with the digits that tell floats of so many bits apart.
func fraction(width int, number func([]byte) float64, bits int) cellType {
	return cellType{kind: format.Number, width: width, number: number, spell: func(dst, v []byte) []byte {
		if x := number(v); !math.IsNaN(x) {
			dst = strconv.AppendFloat(dst, x, 'f', -1, bits)
		}
		return dst
	}}
}

func decimal(width int, integral bool, scale int) cellType {
	divisor := math.Pow10(scale)
	if integral {
		return fraction(width, func(v []byte) float64 { return float64(signed(v)) / divisor }, 64)
	}
	return fraction(width, func(v []byte) float64 { return twosComplement(v) / divisor }, 64)
}

// twosComplement reads a big-endian integer of any length.
func twosComplement(v []byte) float64 {
	small := int64(int8(v[0]))
	for _, b := range v[1:] {
		if small<<8>>8 != small {
			large := new(big.Int).SetBytes(v)
			if small < 0 {
				large.Sub(large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
			}
			x, _ := large.Float64()
			return x
		}
		small = small<<8 | int64(b)
	}
	return float64(small)
}

func halfFloat(v []byte) float64 {
	bits := le.Uint16(v)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 31 && fraction != 0:
		return math.NaN()
	case exponent == 31:
		return math.Inf(int(sign))
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

const secondsPerDay = 24 * 60 * 60

// moment is the type of timestamps, given their time since 1970.
func moment(width int, since func([]byte) (seconds, nanoseconds int64)) cellType {
	return cellType{kind: format.Date, width: width,
		number: func(v []byte) float64 {
			seconds, nanoseconds := since(v)
			return (float64(seconds) + float64(nanoseconds)/1e9) / secondsPerDay
		},
		spell: spellTime(func(v []byte) time.Time { return time.Unix(since(v)) })}
}

func spellTime(at func([]byte) time.Time) func(dst, v []byte) []byte {
	return func(dst, v []byte) []byte { return format.AppendTime(dst, at(v)) }
}

// julianTime reads the old form of timestamp: nanoseconds, then a Julian day.
func julianTime(v []byte) (seconds, nanoseconds int64) {
	const epoch = 2440588
	return (signed(v[8:]) - epoch) * secondsPerDay, signed(v[:8])
}
