package xlsx

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"
)

// A cellReader spells a workbook's cells for a CSV file.
//
// The library streams a cell's stored value or its displayed one, but not its type. So the
// styles are first reduced to three, and a cell's display then tells what it is.
type cellReader struct {
	book     *excelize.File
	from1904 bool
}

// Built-in number formats.
const (
	generalFormat = 0
	timeFormat    = 21 // h:mm:ss
	dateFormat    = 22 // m/d/yy h:mm
)

func newCellReader(book *excelize.File) (*cellReader, error) {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	if styles := book.Styles; styles != nil && styles.CellXfs != nil {
		codes := map[int]string{}
		if styles.NumFmts != nil {
			for _, f := range styles.NumFmts.NumFmt {
				codes[f.NumFmtID] = f.FormatCode
			}
			styles.NumFmts = nil
		}
		for i, style := range styles.CellXfs.Xf {
			if id := style.NumFmtID; id != nil {
				styles.CellXfs.Xf[i].NumFmtID = new(reduceFormat(*id, codes[*id]))
			}
		}
	}
	return &cellReader{book, properties.Date1904 != nil && *properties.Date1904}, nil
}

// reduceFormat says whether a number format shows a date, a time of day or a number.
func reduceFormat(id int, code string) int {
	if code == "" {
		switch {
		case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
			return timeFormat
		case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
			return dateFormat
		}
		return generalFormat
	}
	code = strings.ToLower(code)
	elapsed := strings.Contains(code, "[h") || strings.Contains(code, "[m]") || strings.Contains(code, "[mm]")
	switch code = formatLiterals().ReplaceAllString(code, ""); {
	case elapsed:
		return generalFormat
	case strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm"):
		return dateFormat
	case strings.ContainsAny(code, "hs"):
		return timeFormat
	}
	return generalFormat
}

var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`) })

// eachRow calls add with each row of a sheet, numbered from zero.
func (r *cellReader) eachRow(sheet string, add func(row int, cells []string) error) error {
	stored, err := r.book.Rows(sheet)
	if err != nil {
		return err
	}
	defer stored.Close()
	shown, err := r.book.Rows(sheet)
	if err != nil {
		return err
	}
	defer shown.Close()
	for row := 0; stored.Next() && shown.Next(); row++ {
		cells, err1 := stored.Columns(excelize.Options{RawCellValue: true})
		displays, err2 := shown.Columns()
		for i := range min(len(cells), len(displays)) {
			cells[i] = r.spell(cells[i], displays[i])
		}
		if err := cmp.Or(err1, err2, add(row, cells)); err != nil {
			return err
		}
	}
	return stored.Error()
}

func (r *cellReader) spell(stored, shown string) string {
	if stored == shown {
		return stored
	}
	serial, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
	case strings.Contains(shown, "/"):
		if t, err := excelize.ExcelDateToTime(serial, r.from1904); err == nil {
			return strings.TrimSuffix(t.Round(time.Second).Format(time.DateTime), " 00:00:00")
		}
	case shown == "TRUE" || shown == "FALSE" || strings.Contains(shown, ":"):
		return shown
	}
	return stored
}
