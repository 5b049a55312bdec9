package datasets

import (
	"context"
	_ "embed"
	"strings"
)

//go:embed sample/penguins.csv
var penguins string

// Penguins returns the Palmer penguins: the species, island, size and sex of 344 birds.
//
// The data are by Kristen Gorman, Tony Williams and William Fraser (2014) and the Palmer
// Station Long Term Ecological Research programme, as published by Allison Horst, Alison
// Hill and Kristen Gorman under CC0.
func Penguins() *Table {
	t, err := ReadFrom(context.Background(), strings.NewReader(penguins), "penguins.csv", Options{})
	if err != nil {
		panic(err) // the file is part of the package
	}
	return t
}
