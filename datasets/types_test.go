package datasets

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets/internal/levels"
)

// readColumn reads cells as the first column of a table, and returns that column spelled out.
func readColumn(t *testing.T, separator string, opts Options, cells ...string) string {
	text := "x" + separator + "y\n"
	for _, cell := range cells {
		text += `"` + cell + `"` + separator + "1\n"
	}
	first, _, _ := strings.Cut(spelledOut(mustReadText(t, text, opts)), " | ")
	return first
}

func TestCells(t *testing.T) {
	for _, c := range []struct {
		separator, cells, want string
		opts                   Options
	}{
		{separator: ",", cells: "1,200.5|12,000|1,23,456|1 000|1'000", want: "x: 1200.5 12000 123456 1000 1000"},
		{separator: ";", cells: "1.200,5|12.000|1\u00a0234,5", want: "x: 1200.5 12000 1234.5"},
		{separator: ",", cells: "$1,200|-$3|$-4|($5)|6 $|−7|８|9-", want: "x: 1200 -3 -4 -5 6 -7 8 -9"},
		{separator: ",", cells: "1.5 kg|-2 kg|1 200 kg", want: "x: 1.5 -2 1200"},
		{separator: ",", cells: "1 kg|500 g", want: `x! d.csv:3: column "x": "500 g" is in another unit than "1 kg"`},
		{separator: ",", cells: "12%|0.7 %|57.7%", want: "x: 0.12 0.007 0.577"},
		{separator: ",", cells: "1|+2|.5|3.|1e3|007", want: "x: 1 2 0.5 3 1000 7"},
		{separator: ",", cells: "1||NA|n/a|NaN|null|None|?|-|#N/A", want: "x: 1" + strings.Repeat(" NaN", 9)},
		{separator: ";", cells: "1,5|-200|-200,0|nil", want: "x: 1.5 NaN NaN NaN", opts: Options{NA: []string{"-200", "nil"}}},
		{separator: ",", cells: "FR|NA| FR ||?", want: "x: 'FR' 'NA' 'FR' '(missing)' '(missing)'", opts: Options{NA: []string{"?"}}},
		{separator: ",", cells: "01|1.0|NA", want: "x: '01' '1.0' 'NA'", opts: Options{Categorical: []string{" X"}}},
		{separator: ",", cells: "2|3|4|5more|5more", want: "x: '2' '3' '4' '5more' '5more'"},
		{separator: ",", cells: "1|2|about 80|3", want: `x! d.csv:4: column "x": "about 80" is not a number`},
		{separator: ",", cells: "1|-inf|1e999", want: `x! d.csv:3: column "x": "-inf" is infinite`},
		{separator: ",", cells: "1.5|2.5|0,5", want: `x! d.csv:4: column "x": "0,5" has another decimal mark`},
		{separator: ",", cells: "$1|$2|€3", want: `x! d.csv:4: column "x": "€3" is in another unit than "$1"`},
		{separator: ";", cells: "5|1.234", want: `x! d.csv:3: column "x": "1.234" could have a decimal mark or a thousands separator`},
		{separator: "\t", cells: "5|1,234", want: `x! d.csv:3: column "x": "1,234" could have`},
		{separator: ";", cells: "987|1,234|12,500", want: `x! d.csv:3: column "x": "1,234" could have a decimal mark or a thousands separator`},
		{separator: "\t", cells: "1.234|1,234", want: `x! d.csv:3: column "x": "1,234" could have`},
		{separator: ",", cells: "5|1,234", want: `x! d.csv:3: column "x": "1,234" could have`, opts: Options{Spelling: Spelling{Decimal: ","}}},
		{separator: ",", cells: "5|1.234", want: "x: 5 1.234", opts: Options{Spelling: Spelling{Decimal: ","}}},
		{separator: ";", cells: "5|1,234", want: "x: 5 1.234", opts: Options{Spelling: Spelling{Decimal: ","}}},
		{separator: ";", cells: "5|1,234", want: "x: 5 1234", opts: Options{Decimal: "."}},
		{separator: ";", cells: "1,234|0,125", want: "x: 1.234 0.125"},
		{separator: ";", cells: "1,234|1234,567", want: "x: 1.234 1234.567"},
		{separator: ";", cells: "1,234|1,234,567", want: "x: 1234 1234567"},
		{separator: ";", cells: "1,234|2.5", want: "x: 1234 2.5"},
		{separator: ",", cells: "1,234|0,5", want: "x: 1.234 0.5"},
		{separator: ",", cells: "1|1,2|3|2,3", want: `x! d.csv:3: column "x": "1,2" could be a list or have a decimal comma`},
		{separator: ",", cells: "1|1,2", want: "x: 1 1.2", opts: Options{Decimal: ","}},
		{separator: ",", cells: "1|1,2", want: "x: 1 1.2", opts: Options{Spelling: Spelling{Decimal: ","}}},
		{separator: ",", cells: "1|1,2", want: "x: '1' '1,2'", opts: Options{Categorical: []string{"x"}}},
		{separator: ",", cells: "1248 CC|998 cc|1,498CC|.", want: "x: 1248 998 1498 NaN"},
		{separator: ";", cells: "1 year|2,5 years|12 Years", want: "x: 1 2.5 12"},
		{separator: ",", cells: "1 year|2 years|10+ years", want: "x: '1 year' '2 years' '10+ years'"},
		{separator: ",", cells: "1 BHK|2 BHK|1 RK", want: "x: '1 BHK' '2 BHK' '1 RK'"},
		{separator: ",", cells: "5 MW|6 MW|7 mW", want: "x: '5 MW' '6 MW' '7 mW'"},
		{separator: ",", cells: "3 years|4", want: "x: 3 4", opts: Options{Expect: []Column{{Name: "x", Kind: Number, Unit: "years"}}}},
		{separator: ",", cells: "3 months", want: `x! d.csv:2: column "x": "3 months" is not`, opts: Options{Expect: []Column{{Name: "x", Kind: Number, Unit: "years"}}}},
		{separator: ";", cells: "05:30|1:15 PM|12:00 AM|36:45:00.000|-0:30|2 days 01:00:00|-1 days +23:00:00", want: "x: 5.5 13.25 0 36.75 -0.5 49 -1"},
		{separator: ",", cells: "1:30", want: `x! d.csv:2: column "x": "1:30" is a time`, opts: Options{Expect: []Column{{Name: "x", Kind: Number}}}},
		{separator: ",", cells: "Rain|rain|RAIN.|rain|New York|NEW YORK|New York", want: "x: 'rain' 'rain' 'rain' 'rain' 'New York' 'New York' 'New York'"},
		{separator: ",", cells: "AA|Aa|aa|AaBb|AAbb", want: "x: 'AA' 'Aa' 'aa' 'AaBb' 'AAbb'"},
		{separator: ",", cells: "1|1.0|01|1|a|b|1E3|1000", want: "x: '1' '1' '1' '1' 'a' 'b' '1E3' '1000'"},
		{separator: ",", cells: "1|1.0|1|01|Rain|rain", want: "x: '1' '1' '1' '01' 'Rain' 'rain'", opts: Options{Categorical: []string{"x"}}},
		{separator: ",", cells: "12345678901234567|12345678901234568", want: "x: '12345678901234567' '12345678901234568'", opts: Options{Categorical: []string{"x"}}},
		{separator: ";", cells: "5|1.234", want: "x: 5 1234", opts: Options{Decimal: ","}},
		{separator: ";", cells: "5|1.234", want: "x: 5 1.234", opts: Options{Spelling: Spelling{Decimal: "."}}},
		{separator: ";", cells: "5|1,5", want: "x: 5 1.5", opts: Options{Spelling: Spelling{Decimal: "."}}},
		{separator: ",", cells: "1970-01-02|1970-01-03T06:00:00Z|1970-01-03 06:00+12:00|NA", want: "x date: 1 2.25 1.75 NaN"},
		{separator: ",", cells: "01/02/1970|13/02/1970", want: "x date: 31 43"},
		{separator: ",", cells: "1/2/1970 6:00 PM|1/13/1970 12:00 AM", want: "x date: 1.75 12"},
		{separator: ",", cells: "2 Jan 1970|1 May 1970", want: "x date: 1 120"},
		{separator: ",", cells: "Jan 1970|May 1970", want: "x date: 0 120"},
		{separator: ",", cells: "1970Q1|1970Q2", want: "x: '1970Q1' '1970Q2'"},
		{separator: ",", cells: "1970Q1|1970Q2|NA|1970Q4", want: "x date: 0 90 NaN 273", opts: Options{DateFormat: "YYYYQ1"}},
		{separator: ",", cells: "Q3 1970|Q1 1971", want: "x date: 181 365", opts: Options{DateFormat: "Q1 YYYY"}},
		{separator: ",", cells: "1970Q1|1970Q2|1970Q5", want: `x date! d.csv:4: column "x": "1970Q5" is not a date`, opts: Options{DateFormat: "YYYYQ1"}},
		{separator: ",", cells: "01/1899|02/1899", want: "x date: -25932 -25901", opts: Options{DateFormat: "MM/YYYY"}},
		{separator: ",", cells: "May 1, 1970|January 2, 1970", want: "x date: 120 1"},
		{separator: ",", cells: "01/02/1970|03/02/1970", want: `x date! d.csv:2: column "x": "01/02/1970" could have the day or the month first; say which with --date-format DD/MM/YYYY or --date-format MM/DD/YYYY`},
		{separator: ",", cells: "01/02/1970|3/2/1970", want: "x date: 31 33", opts: Options{DateFormat: "dd/mm/yyyy"}},
		{separator: ",", cells: "01/02/1970|03/02/1970", want: "x date: 1 60", opts: Options{DateFormat: "%m/%d/%Y"}},
		{separator: ",", cells: "19700102|19700201", want: "x date: 1 31", opts: Options{DateFormat: "YYYYMMDD"}},
		{separator: ",", cells: "19700102|NA|19700201", want: "x date: 1 NaN 31"},
		{separator: ",", cells: "19700102.0|NA|19700201.0", want: "x date: 1 NaN 31"},
		{separator: ",", cells: "19700102|19700232", want: "x: 19700102 19700232"},
		{separator: ",", cells: "10000101|30000101", want: "x: 10000101 30000101"},
		{separator: ",", cells: strings.Repeat("19700102|", 9) + "0", want: `x date! d.csv:11: column "x": "0" is not a date; correct it, mark it as missing`},
		{separator: ",", cells: "01/13/1970|01/14/1970", want: `x date! d.csv:2: column "x": "01/13/1970" is not a date like 31/12/2024`, opts: Options{DateFormat: "DD/MM/YYYY"}},
		{separator: ",", cells: "13/01/1970|01/13/1970", want: `x date! d.csv:3: column "x": "01/13/1970" is not a date like 31/12/2024`},
		{separator: ",", cells: "1970-01-01|1970-01-02|1970-02-30", want: `x date! d.csv:4: column "x": "1970-02-30" is not a date`},
	} {
		got := readColumn(t, c.separator, c.opts, strings.Split(c.cells, "|")...)
		if strings.Contains(c.want, "!") {
			assert.Contains(t, got, c.want)
		} else {
			assert.Equal(t, c.want, got)
		}
	}
}

// Each file's first rows mislead, so it has to be read again. A stream cannot be rewound for that.
func TestTypesComeFromTheWholeColumn(t *testing.T) {
	for name, c := range map[string]struct{ early, late, first, last string }{
		"text":             {"%d;007", "%d;code%[1]d", "'007'", "'code999'"},
		"text for gaps":    {"%d;", "%d;a", "'(missing)'", "'a'"},
		"dates for gaps":   {"%d;", "%d;1/13/1970", "NaN", "12"},
		"month first":      {"%d;1/2/1970", "%d;1/13/1970", "1", "12"},
		"not dates":        {"%d;19700102", "%d;%[1]d", "19700102", "999"},
		"decimal point":    {"%d;1.234", "%d;0.5", "1.234", "0.5"},
		"decimal comma":    {"%d;1.234", "%d;0,5", "1234", "0.5"},
		"thousands":        {"%d;1,234", "%d;1,234,567", "1234", "1234567"},
		"not thousands":    {"%d;1,234", "%d;0,5", "1.234", "0.5"},
		"a late unit":      {"%d;", "%d;%[1]d years", "NaN", "999"},
		"a unit that ends": {"%d;%[1]d A", "%d;%[1]d B", "'0 A'", "'999 B'"},
		"a late column":    {"%d;1;", "%d;1;2", "NaN", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			header := "x;y\n"
			if name == "a late column" {
				header = "x;y;\n"
			}
			text := header + repeatRows(3000, c.early) + repeatRows(1000, c.late)
			table, err := ReadFrom(t.Context(), struct{ io.Reader }{strings.NewReader(text)}, "d.csv", Options{chunkBytes: 1000})
			require.NoError(t, err)
			last := len(table.Columns()) - 1
			require.NoError(t, table.Columns()[last].Err)
			cells := columnCells(table, last)
			assert.Equal(t, []string{c.first, c.last}, []string{cells[0], cells[3999]})
		})
	}
}

func TestACommaThatIsThousandsOnlyByCustomGetsANote(t *testing.T) {
	table := mustReadText(t, "x,y\n987,1\n\"1,234\",2\n", Options{})
	assert.Equal(t, "x: 987 1234 | y: 1 2", spelledOut(table))
	assert.Equal(t, []string{`d.csv: the comma in "1,234" taken for a thousands separator, which --decimal , would change`}, table.Notes())
	assert.Empty(t, mustReadText(t, "x,y\n987,1\n\"1,234\",2.5\n", Options{}).Notes(), "the other column settles it")
}

func TestAScanRemembersProofOfTheDecimalMark(t *testing.T) {
	path := tempFile(t, "d.csv", "x;y\n"+repeatRows(300, "%d;1")+"0;1,5\n"+repeatRows(300, "%d;1,234"))
	assert.NoError(t, Scan(t.Context(), Options{chunkBytes: 500}, func(part *Table) error { return part.Columns()[1].Err }, path))
}

func TestLabelsKeepTheirLeadingZeros(t *testing.T) {
	labels := func(text string, values ...float64) (labels []string) {
		c := mustReadText(t, "y,code\n"+text, Options{chunkBytes: 1000}).Columns()[1]
		require.Equal(t, Number, c.Kind)
		for _, v := range values {
			labels = append(labels, c.Label(v))
		}
		return labels
	}
	assert.Equal(t, []string{"007", "42", "010", "02134", "00", "-7", "0.5"},
		labels("1,007\n1,42\n1,\"010\"\n1, 02134\n1,00\n1,-7\n1,\n", 7, 42, 10, 2134, 0, -7, 0.5))
	assert.Equal(t, []string{"0", "1"}, labels("1,0\n1,+1\n", math.Copysign(0, -1), 1))
	assert.Equal(t, []string{"90210", "00501"}, labels(repeatRows(1000, "%d,90210")+"1,00501\n", 90210, 501), "in a late row")
	assert.Equal(t, []string{"00000", "04999"}, labels(repeatRows(5000, "1,%05d"), 0, 4999), "too many to list")
}

func TestAMeasurementThatIsOftenUnknownIsNotACategory(t *testing.T) {
	text := "age,y\n" + repeatRows(300, "unknown,%d") + repeatRows(300, "%d,1")
	assert.ErrorContains(t, mustReadText(t, text, Options{}).Columns()[0].Err, `d.csv:2: column "age": "unknown" is not a number`)
	age := mustReadText(t, text, Options{NA: []string{"unknown"}}).Columns()[0]
	assert.NoError(t, age.Err)
	assert.Equal(t, 300, age.Gaps)
}

func TestUnfit(t *testing.T) {
	text := ",PassengerId,paid,valid,none,one,same,name,note,kind\n" +
		repeatRows(30, "%[1]d,%[1]d,%[1]d,%[1]d,NA,1,a,n%[1]d,it was the best of times %[1]d,a") + "30,30,30,30,,1,a,n,,b\n"
	table := mustReadText(t, text, Options{})
	for i, want := range []string{"identifies rows", "identifies rows", "", "", "empty", "constant", "constant", "identifies rows", "free text", ""} {
		assert.Equal(t, want, table.Unfit(i), table.Columns()[i].Name)
	}
}

func TestNamesOfIdentifiers(t *testing.T) {
	for name, want := range map[string]bool{"IDpol": true, "Order ID": true, "policy_no": true, "idCliente": true, "idade": false, "number": false} {
		table := mustReadText(t, name+",y\n"+repeatRows(30, "%d,1"), Options{})
		assert.Equal(t, want, table.Unfit(0) == "identifies rows", name)
	}
}

func TestAStrayAmongNumbersWithASuffix(t *testing.T) {
	table := mustReadText(t, "x,y\n"+repeatRows(300, "%d CC,1")+"5 litres,1\n", Options{})
	assert.ErrorContains(t, table.Columns()[0].Err, `d.csv:302: column "x": "5 litres" is not a number`)
}

func TestTooManyLevelsSpoilOnlyTheirColumn(t *testing.T) {
	text := "id,y\n" + repeatRows(levels.MaxLevels+1, "n%d,1")
	table := mustReadText(t, text, Options{})
	assert.ErrorContains(t, table.Columns()[0].Err, "--categorical")
	assert.Equal(t, "too many levels", table.Unfit(0))
	assert.NoError(t, table.Columns()[1].Err)
	assert.Len(t, mustReadText(t, text, Options{Categorical: []string{"id"}}).Columns()[0].Levels, levels.MaxLevels+1)
}

func TestLevels(t *testing.T) {
	assert.Equal(t, "café au lait", Level(" cafe\u0301 au\u00a0lait\x00"))
	assert.Equal(t, Missing, Level(" "))
	want := []string{"-1", "1", "1.0", "2", "10", "!", "B", "a", "inf", Missing}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, compareLevels)
	assert.Equal(t, want, got)
}

func TestFind(t *testing.T) {
	table := mustReadText(t, "Price,price,Floor Area\n1,2,3\n", Options{})
	for name, want := range map[string]int{"Price": 0, "price": 1, " floor area ": 2} {
		got, err := table.Find(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for name, want := range map[string]string{
		"PRICE":      `d.csv: "PRICE" could be column "Price" or "price"`,
		"floor_area": `d.csv: no column "floor_area"; did you mean "Floor Area"?`,
		"z":          `the columns are "Price", "price", "Floor Area"`,
	} {
		_, err := table.Find(name)
		assert.ErrorContains(t, err, want)
	}
}

func TestCellsAreAskedForByKind(t *testing.T) {
	table := mustReadText(t, "n,word,bad\n1,a,1\n2,b,2\n3,a,inf\n", Options{})
	_, err := table.Codes(0)
	assert.ErrorContains(t, err, "use Numbers")
	_, err = table.Numbers(1)
	assert.ErrorContains(t, err, "use Codes")
	_, err = table.Numbers(2)
	assert.ErrorContains(t, err, `"inf" is infinite`)
}
