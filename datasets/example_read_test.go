package datasets_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/descent/descent/datasets"
)

func ExampleReadFrom() {
	const file = `Flats sold
sold;district;price
03.01.2024;North;"189.000,50 €"
17.01.2024;South;n/a
`
	table, err := datasets.ReadFrom(context.Background(), strings.NewReader(file), "flats.csv", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for j, c := range table.Columns() {
		if c.Kind == datasets.Text {
			codes, _ := table.Codes(j)
			fmt.Println(c.Name, c.Kind, codes, c.Levels)
		} else {
			numbers, _ := table.Numbers(j)
			fmt.Println(c.Name, c.Kind, numbers)
		}
	}
	fmt.Println(table.Notes()[0])
	// Output:
	// sold date [19725 19739]
	// district text [0 1] [North South]
	// price number [189000.5 NaN]
	// flats.csv: semicolon-separated; 1 line above the table left out; decimal commas
}

func ExampleScan() {
	opts := datasets.Options{Expect: []datasets.Column{{Name: "body_mass_g", Kind: datasets.Number}}}
	rows, gaps := 0, 0
	err := datasets.Scan(context.Background(), opts, func(part *datasets.Table) error {
		rows += part.Rows()
		gaps += part.Columns()[0].Gaps
		return part.Columns()[0].Err
	}, "sample/penguins.csv")
	fmt.Println(rows, gaps, err)
	// Output: 344 2 <nil>
}

func ExampleFromColumns() {
	table, err := datasets.FromColumns(
		datasets.Numbers("area", []float64{54, 80, 120}),
		datasets.Texts("floor", []string{"10", "2", ""}),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Rows(), table.Columns()[1].Levels)
	// Output: 3 [2 10 (missing)]
}

func ExampleTable_Find() {
	_, err := datasets.Penguins().Find("specie")
	fmt.Println(err)
	// Output: penguins.csv: no column "specie"; did you mean "species"?
}
