package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/datasets"
)

// A column reads one leaf of the schema. Either number or text is set.
type column struct {
	name  string
	index int
	chunk chunk

	number func(parquet.Value) float64
	isDate bool // number gives days since 1970
	text   func(parquet.Value) string

	numbers decoder[float64]
	texts   decoder[string]
}

func newColumn(name string, leaf parquet.LeafColumn, element *format.SchemaElement) *column {
	c := &column{name: name, index: leaf.ColumnIndex, chunk: chunk{present: byte(leaf.MaxDefinitionLevel)}}
	physical := leaf.Node.Type().Kind()
	switch physical {
	case parquet.Boolean:
		c.text = func(v parquet.Value) string { return strconv.FormatBool(v.Boolean()) }
	case parquet.Int32:
		c.number = func(v parquet.Value) float64 { return float64(v.Int32()) }
	case parquet.Int64:
		c.number = func(v parquet.Value) float64 { return float64(v.Int64()) }
	case parquet.Int96:
		c.number, c.isDate = julianDays, true
	case parquet.Float:
		c.number = func(v parquet.Value) float64 { return float64(v.Float()) }
	case parquet.Double:
		c.number, c.numbers.plain = parquet.Value.Double, (*encoding.Values).Double
	default:
		c.text = bytesText
	}
	if logical := leaf.Node.Type().LogicalType(); logical != nil {
		c.interpret(logical.Value, physical)
	} else { // the library drops a type that it does not know, such as FLOAT16
		c.interpret(element.LogicalType.Value, physical)
	}
	return c
}

// interpret applies a logical type to the physical one.
func (c *column) interpret(logical format.LogicalTypeValue, physical parquet.Kind) {
	stored := c.number
	switch t := logical.(type) {
	case *format.DateType:
		c.isDate = true
	case *format.TimestampType:
		perSecond := int64(time.Second / t.Unit.Value.Duration())
		c.number, c.isDate = func(v parquet.Value) float64 {
			return (float64(v.Int64()/perSecond) + float64(v.Int64()%perSecond)/float64(perSecond)) / (24 * 60 * 60)
		}, true
	case *format.TimeType:
		c.number, c.text = nil, func(v parquet.Value) string {
			return time.Time{}.Add(time.Duration(stored(v)) * t.Unit.Value.Duration()).Format("15:04:05.999999999")
		}
	case *format.IntType:
		if !t.IsSigned && physical == parquet.Int32 {
			c.number = func(v parquet.Value) float64 { return float64(v.Uint32()) }
		} else if !t.IsSigned {
			c.number = func(v parquet.Value) float64 { return float64(v.Uint64()) }
		}
	case *format.DecimalType:
		if stored == nil {
			stored = twosComplement
		}
		c.number = func(v parquet.Value) float64 { return stored(v) / math.Pow10(int(t.Scale)) }
	case *format.Float16Type:
		c.number = halfFloat
	}
}

func bytesText(v parquet.Value) string {
	if !utf8.Valid(v.ByteArray()) {
		return hex.EncodeToString(v.ByteArray())
	}
	return string(v.ByteArray())
}

// julianDays reads the old form of timestamp: nanoseconds, then a Julian day.
func julianDays(v parquet.Value) float64 {
	const epoch = 2440588
	words := v.Int96()
	return float64(int32(words[2])-epoch) + float64(uint64(words[1])<<32|uint64(words[0]))/float64(24*time.Hour)
}

func twosComplement(v parquet.Value) float64 {
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	f, _ := n.Float64()
	return f
}

func halfFloat(v parquet.Value) float64 {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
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

// begin moves on to a row group.
func (c *column) begin(group parquet.RowGroup) {
	c.chunk.open(group.ColumnChunks()[c.index])
	c.numbers.dictionary, c.texts.dictionary = c.numbers.dictionary[:0], c.texts.dictionary[:0]
}

func (c *column) read(rows int) (s datasets.Series, err error) {
	if c.number == nil {
		err = c.texts.read(&c.chunk, rows, c.text, "")
		s = datasets.Texts(c.name, c.texts.cells)
	} else if err = c.numbers.read(&c.chunk, rows, c.number, math.NaN()); c.isDate {
		s = datasets.Dates(c.name, c.numbers.cells)
	} else {
		s = datasets.Numbers(c.name, c.numbers.cells)
	}
	if err != nil {
		return s, fmt.Errorf("column %q: %w", c.name, err)
	}
	return s, nil
}
