package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	_ "github.com/descent/descent/datasets/parquet"
)

type sale struct {
	Count   uint32    `parquet:"count"`
	Weight  *float64  `parquet:"weight,optional"`
	Price   int64     `parquet:"price,decimal(2:18)"`
	Day     int32     `parquet:"day,date"`
	At      time.Time `parquet:"at,timestamp(microsecond)"`
	Shop    string    `parquet:"shop,dict"`
	Paid    bool      `parquet:"paid"`
	Tags    []string  `parquet:"tags"`
	Address struct {
		Floor int32 `parquet:"floor"`
	} `parquet:"address"`
}

func salesFile(rows int, options ...parquet.WriterOption) []byte {
	sales := make([]sale, rows)
	for i := range sales {
		sales[i] = sale{
			Count: math.MaxUint32 - uint32(i), Price: int64(-i), Day: int32(i), At: time.Unix(int64(i)*21600, 0),
			Shop: []string{`"a"`, "b", ""}[i%3], Paid: i%2 == 1, Tags: []string{"x", "y"},
		}
		if sales[i].Address.Floor = int32(i); i%2 == 0 {
			sales[i].Weight = new(float64(i) / 3)
		}
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, sales, append(options, parquet.MaxRowsPerRowGroup(700))...); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}

func Example() {
	table, err := datasets.ReadFrom(context.Background(), bytes.NewReader(salesFile(3)), "sales.parquet", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range table.Columns()[2:6] {
		fmt.Println(c.Name, c.Kind)
	}
	fmt.Println(table.Notes()[0])
	// Output:
	// price number
	// day date
	// at date
	// shop text
	// sales.parquet: the lists in "tags" left out
}

func TestEveryCellOfAStream(t *testing.T) {
	const rows = 5000
	stream := struct{ io.Reader }{bytes.NewReader(salesFile(rows))}
	table, err := datasets.ReadFrom(t.Context(), stream, "sales.parquet", datasets.Options{Threads: 3, Keep: []string{"at"}})
	require.NoError(t, err)
	require.Equal(t, rows, table.Rows())
	assert.Equal(t, "1970-01-01 06:00:00", table.Kept(0)[1])
	cells := appendCells(t, nil, table)
	for i := range rows {
		var got []string
		for _, column := range cells {
			got = append(got, column[i])
		}
		x := float64(i)
		weight, shop := []float64{x / 3, math.NaN()}[i%2], []string{`"a"`, "b", datasets.Missing}[i%3]
		require.Equal(t, fmt.Sprintf("[%v %v %v %v %v %s %t %v]", math.MaxUint32-x, weight, float64(-i)/100, x, x/4, shop, i%2 == 1, x), fmt.Sprint(got))
	}
}

func TestDamageIsAnErrorAndNeverAPanic(t *testing.T) {
	file := salesFile(50, parquet.Compression(&parquet.Lz4Raw))
	t.Run("LZ4", func(t *testing.T) { damage(t, file) })
	t.Run("uncompressed", func(t *testing.T) { damage(t, salesFile(50)) })
}

func damage(t *testing.T, file []byte) {
	_, err := datasets.ReadFrom(t.Context(), bytes.NewReader(file[:len(file)/2]), "d.parquet", datasets.Options{})
	assert.ErrorContains(t, err, "d.parquet: the Parquet file is damaged or cut off")
	for at := 5; at < len(file); at += 7 {
		damaged := bytes.Clone(file)
		damaged[at] ^= 0x15
		if _, err := datasets.ReadFrom(t.Context(), bytes.NewReader(damaged), "d.parquet", datasets.Options{}); err != nil {
			assert.ErrorContains(t, err, "d.parquet")
		}
	}
}
