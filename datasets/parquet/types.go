package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/datasets/internal/format"
)

// values are those of a page or a dictionary, without the nulls.
type values = *encoding.Values

// A cellType says what a column's values mean.
type cellType struct {
	kind    format.Kind
	unit    string
	single  bool
	boolean bool

	numbers func(dst []float64, v values, from int) // nil for text
	spell   func(dst []byte, v values, i int) []byte
}

func typeOf(c *parquet.Column, e *spec.SchemaElement) cellType {
	logical := e.LogicalType.Value
	if known := c.Type().LogicalType(); logical == nil && known != nil { // the annotation of an older file
		logical = known.Value
	}
	stored, integral := storedType(e.Type.V), e.Type.V == spec.Int32 || e.Type.V == spec.Int64
	switch t := logical.(type) {
	case *spec.IntType:
		if !t.IsSigned {
			return cellType{kind: format.Number,
				numbers: each(func(v values, i int) float64 { return float64(unsigned(v, i)) }),
				spell:   func(dst []byte, v values, i int) []byte { return strconv.AppendUint(dst, unsigned(v, i), 10) }}
		}
	case *spec.DecimalType:
		divisor := math.Pow10(int(t.Scale))
		if integral {
			return fraction(64, each(func(v values, i int) float64 { return float64(signed(v, i)) / divisor }))
		}
		return fraction(64, each(func(v values, i int) float64 { return twosComplement(bytesAt(v, i)) / divisor }))
	case *spec.Float16Type:
		return fraction(32, each(func(v values, i int) float64 { return halfFloat(bytesAt(v, i)) }))
	case *spec.DateType:
		stored.kind, stored.spell = format.Date, func(dst []byte, v values, i int) []byte {
			return format.AppendTime(dst, time.Unix(signed(v, i)*secondsPerDay, 0))
		}
	case *spec.TimestampType:
		unit := int64(t.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		return moment(func(v values, i int) (seconds, nanoseconds int64) {
			ticks := signed(v, i)
			return ticks / perSecond, ticks % perSecond * unit
		})
	case *spec.TimeType:
		unit := t.Unit.Value.Duration()
		clock := duration(unit)
		clock.spell = func(dst []byte, v values, i int) []byte {
			return time.Time{}.Add(time.Duration(signed(v, i))*unit).AppendFormat(dst, "15:04:05.999999999")
		}
		return clock
	}
	return stored
}

func storedType(physical spec.Type) cellType {
	switch physical {
	case spec.Boolean:
		return cellType{kind: format.Text, boolean: true}
	case spec.Int32:
		return cellType{kind: format.Number, numbers: widen(values.Int32), spell: spellInteger}
	case spec.Int64:
		return cellType{kind: format.Number, numbers: widen(values.Int64), spell: spellInteger}
	case spec.Int96:
		return moment(julianTime)
	case spec.Float:
		return fraction(32, widen(values.Float))
	case spec.Double:
		return fraction(64, func(dst []float64, v values, from int) { copy(dst, v.Double()[from:from+len(dst)]) })
	}
	return cellType{kind: format.Text, spell: spellBytes}
}

// widen converts values in bulk.
func widen[T int32 | int64 | float32](typed func(values) []T) func([]float64, values, int) {
	return func(dst []float64, v values, from int) {
		for i, x := range typed(v)[from : from+len(dst)] {
			dst[i] = float64(x)
		}
	}
}

// each converts them one by one.
func each(number func(v values, i int) float64) func([]float64, values, int) {
	return func(dst []float64, v values, from int) {
		for i := range dst {
			dst[i] = number(v, from+i)
		}
	}
}

func signed(v values, i int) int64 {
	if v.Kind() == encoding.Int32 {
		return int64(v.Int32()[i])
	}
	return v.Int64()[i]
}

func unsigned(v values, i int) uint64 {
	if v.Kind() == encoding.Int32 {
		return uint64(v.Uint32()[i])
	}
	return v.Uint64()[i]
}

func bytesAt(v values, i int) []byte {
	if v.Kind() == encoding.ByteArray {
		data, offsets := v.ByteArray()
		return data[offsets[i]:offsets[i+1]]
	}
	data, size := v.FixedLenByteArray()
	return data[i*size : (i+1)*size]
}

func spellInteger(dst []byte, v values, i int) []byte {
	return strconv.AppendInt(dst, signed(v, i), 10)
}

func spellBytes(dst []byte, v values, i int) []byte {
	text := bytesAt(v, i)
	if !utf8.Valid(text) {
		return hex.AppendEncode(dst, text)
	}
	return append(dst, text...)
}

// fraction is the type of numbers that are spelled with the digits that tell floats of so many bits apart.
func fraction(bits int, numbers func([]float64, values, int)) cellType {
	return cellType{kind: format.Number, single: bits == 32, numbers: numbers, spell: func(dst []byte, v values, i int) []byte {
		var x [1]float64
		numbers(x[:], v, i)
		if !math.IsNaN(x[0]) {
			dst = strconv.AppendFloat(dst, x[0], 'f', -1, bits)
		}
		return dst
	}}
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
	bits := binary.LittleEndian.Uint16(v)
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
func moment(since func(v values, i int) (seconds, nanoseconds int64)) cellType {
	return cellType{kind: format.Date,
		numbers: each(func(v values, i int) float64 {
			seconds, nanoseconds := since(v, i)
			return (float64(seconds) + float64(nanoseconds)/1e9) / secondsPerDay
		}),
		spell: func(dst []byte, v values, i int) []byte { return format.AppendTime(dst, time.Unix(since(v, i))) }}
}

// julianTime reads the old form of timestamp: nanoseconds, then a Julian day.
func julianTime(v values, i int) (seconds, nanoseconds int64) {
	const epoch = 2440588
	t := v.Int96()[i]
	return (int64(int32(t[2])) - epoch) * secondsPerDay, t.Int64()
}

// duration is the type of times that count some unit.
func duration(unit time.Duration) cellType {
	hours := func(v values, i int) float64 { return float64(signed(v, i)) / float64(time.Hour/unit) }
	return cellType{kind: format.Number, unit: format.Hours, numbers: each(hours),
		spell: func(dst []byte, v values, i int) []byte { return format.AppendHours(dst, hours(v, i)) }}
}
