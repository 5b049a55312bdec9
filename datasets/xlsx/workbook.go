package xlsx

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/descent/descent/datasets/internal/format"
)

// A workbook is what the cells of every sheet refer to.
type workbook struct {
	archive
	tabs     []tab
	from1904 bool
	styles   []style

	shared []string
	file   format.File
}

// A tab names a sheet.
type tab struct {
	name, part string
	hidden     bool
}

func openWorkbook(file format.File) (*workbook, error) {
	parts, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	main, err := parts.mainPart()
	if err != nil {
		return nil, err
	}
	links, err := parts.links(main)
	if err != nil {
		return nil, err
	}
	b := &workbook{archive: parts, file: file}
	sheets := map[string]string{}
	for _, l := range links {
		switch {
		case l.Kind == "worksheet":
			sheets[l.ID] = l.Target
		case parts[partName(l.Target)] == nil: // some writers link what they have no need of
		case l.Kind == "styles":
			err = b.readStyles(l.Target)
		case l.Kind == "sharedStrings":
			err = b.readShared(l.Target)
		}
		if err != nil {
			return nil, err
		}
	}
	return b, b.readTabs(main, sheets)
}

type tabList struct {
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		Link  string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

// readTabs lists the sheets that are among the given parts, by the id of their link.
func (b *workbook) readTabs(main string, parts map[string]string) error {
	list, err := decode[tabList](b.archive, main)
	b.from1904 = list.Properties.From1904
	for _, s := range list.Sheets {
		if part, ok := parts[s.Link]; ok {
			delete(parts, s.Link)
			b.tabs = append(b.tabs, tab{decodeUnits(s.Name), part, strings.HasSuffix(strings.ToLower(s.State), "hidden")})
		}
	}
	return err
}

type styleSheet struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

func (b *workbook) readStyles(part string) error {
	sheet, err := decode[styleSheet](b.archive, part)
	custom := map[int]style{}
	for _, f := range sheet.Formats {
		custom[f.ID] = customStyle(f.Code)
	}
	for _, s := range sheet.Styles {
		style, isCustom := custom[s.Format]
		if !isCustom {
			style = builtInStyle(s.Format)
		}
		b.styles = append(b.styles, style)
	}
	return err
}

func (b *workbook) readShared(part string) error {
	const least, overhead = 8 << 20, 32
	size := int64(0)
	return b.scan(part, func(x *scanner) error {
		if string(x.name) != "si" {
			return nil
		}
		text := spellText(appendRichText(nil, x))
		b.shared, size = append(b.shared, text), size+overhead+int64(len(text))
		if size > max(least, b.file.Memory/2) {
			return errors.New("the workbook's texts do not fit in memory; raise --memory, or save the sheet as CSV")
		}
		return nil
	})
}

// appendRichText appends the text that has just started, which is plain or in runs of one font each.
func appendRichText(dst []byte, x *scanner) []byte {
	for depth := x.depth; x.nextWithin(depth); {
		switch string(x.name) {
		case "t":
			dst = x.appendText(dst)
		case "rPh": // how it is pronounced
			x.appendText(nil)
		}
	}
	return dst
}

// spellText returns a text as a cell of a sheet.
func spellText(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	return format.Quote(decodeUnits(string(text)))
}

var escapedUnits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`) })

// decodeUnits replaces each _xHHHH_ by that unit of UTF-16. So a workbook spells the characters
// that XML forbids.
func decodeUnits(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedUnits().ReplaceAllStringFunc(text, func(escaped string) string {
		var units []uint16
		for digits := range strings.FieldsFuncSeq(escaped, func(r rune) bool { return r == '_' || r == 'x' }) {
			unit, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
