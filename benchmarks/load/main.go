// Load times the reading of one file, and prints as JSON the time and a digest of what was
// read, which compare.py checks against Polars.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/descent/descent/datasets"
)

type result struct {
	Seconds float64            `json:"seconds"`
	Rows    int                `json:"rows"`
	Sums    map[string]float64 `json:"sums"`
	Levels  map[string]int     `json:"levels"`
}

func main() {
	stream := flag.Bool("scan", false, "stream the file, as predict does")
	flag.Parse()
	measure := read
	if *stream {
		measure = scan
	}
	r, err := measure(flag.Args())
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// scan streams the columns that a model of the file would use.
func scan(paths []string) (r result, err error) {
	t, err := datasets.Read(context.Background(), datasets.Options{}, paths...)
	if err != nil {
		return r, err
	}
	var opts datasets.Options
	for i, c := range t.Columns() {
		if t.Unfit(i) == "" {
			opts.Expect = append(opts.Expect, c)
		}
	}
	runtime.GC()
	start := time.Now()
	err = datasets.Scan(context.Background(), opts, func(t *datasets.Table) error {
		r.Rows += t.Rows()
		return nil
	}, paths...)
	r.Seconds = time.Since(start).Seconds()
	return r, err
}

func read(paths []string) (result, error) {
	start := time.Now()
	t, err := datasets.Read(context.Background(), datasets.Options{}, paths...)
	if err != nil {
		return result{}, err
	}
	r := result{time.Since(start).Seconds(), t.Rows(), map[string]float64{}, map[string]int{}}
	for _, c := range t.Columns() {
		if c.Kind != datasets.Text {
			if r.Sums[c.Name], err = sum(t, &c); err != nil {
				return r, err
			}
		} else if c.Err == nil {
			r.Levels[c.Name] = len(c.Levels)
		}
	}
	return r, nil
}

func sum(t *datasets.Table, c *datasets.Column) (total float64, err error) {
	var spare datasets.Block
	for i := range t.Blocks() {
		block, err := t.Block(i, &spare)
		if err != nil {
			return 0, err
		}
		for _, v := range block.Numbers(c) {
			if !math.IsNaN(v) {
				total += v
			}
		}
	}
	return total, nil
}
