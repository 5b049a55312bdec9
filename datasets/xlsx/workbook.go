package xlsx

import (
	"errors"
	"strings"

	"github.com/descent/descent/internal/format"
)

// A workbook is what the cells of every sheet refer to.
type workbook struct {
	archive
	tabs     []tab
	from1904 bool
	styles   []style

	shared []byte // the shared strings, as fields of CSV
	ends   []int  // where each starts, and then the end

	memory int64 // the most bytes that they may take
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
	b := &workbook{archive: parts, ends: []int{0}, memory: file.Memory}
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
			b.tabs = append(b.tabs, tab{string(decodeUnits([]byte(s.Name))), part, strings.HasSuffix(strings.ToLower(s.State), "hidden")})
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
	const least = 8 << 20
	var text []byte
	return b.scan(part, "si", func(s *scanner) error {
		text = appendString(text[:0], s)
		b.shared = appendField(b.shared, text)
		b.ends = append(b.ends, len(b.shared))
		if int64(len(b.shared)+8*len(b.ends)) > max(least, b.memory/2) { // half, as slices grow by copying
			return errors.New("the workbook's texts do not fit in memory; raise --memory, or save the sheet as CSV")
		}
		return nil
	})
}

// appendString appends the plain or rich text in the element that has just started.
func appendString(dst []byte, s *scanner) []byte {
	const runDepth = 6 // in a sheet's cell. Runs do not nest
	for e := range s.children() {
		switch from := len(dst); {
		case e.Name.Local == "t":
			dst = s.appendText(dst)
			dst = dst[:from+len(decodeUnits(dst[from:]))]
		case e.Name.Local == "r" && s.depth <= runDepth: // a run in one font
			dst = appendString(dst, s)
		}
	}
	return dst
}

// appendField appends text as a field of CSV.
func appendField(dst, text []byte) []byte {
	for _, c := range text {
		if c == ',' || c == '"' || c == '\n' || c == '\r' {
			return format.AppendQuoted(dst, text)
		}
	}
	return append(dst, text...)
}

// parseIndex reads a whole number of up to nine digits.
func parseIndex[T string | []byte](digits T) (n int, ok bool) {
	for _, c := range []byte(digits) {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, 0 < len(digits) && len(digits) <= 9
}
