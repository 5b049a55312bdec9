package xlsx

import (
	"bytes"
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

	memory int64 // the most bytes that all that may take
	used   int64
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
		case l.kind == "worksheet":
			sheets[l.id] = l.target
		case parts[partName(l.target)] == nil: // some writers link what they have no need of
		case l.kind == "styles":
			err = b.readStyles(l.target)
		case l.kind == "sharedStrings":
			err = b.readShared(l.target)
		}
		if err != nil {
			return nil, err
		}
	}
	return b, b.readTabs(main, sheets)
}

// spend accounts for more memory.
func (b *workbook) spend(bytes int) error {
	const least = 8 << 20
	if b.used += int64(bytes); b.used > max(least, b.memory/2) { // half, as slices grow by copying
		return errors.New("the workbook's texts do not fit in memory; raise --memory, or save the sheet as CSV")
	}
	return nil
}

// readTabs lists the sheets that are among the given parts, by the id of their link.
func (b *workbook) readTabs(main string, parts map[string]string) error {
	return b.scan(main, func(s *scanner) error {
		if s.opens("workbookPr") && s.raw("date1904") != nil {
			b.from1904 = isTrue(s.raw("date1904"))
		}
		if !s.opens("sheet") {
			return nil
		}
		for _, a := range s.attributes {
			if part, ok := parts[string(a.value)]; ok && bytes.HasSuffix(a.name, []byte(":id")) {
				delete(parts, string(a.value))
				name := string(decodeUnits([]byte(s.attribute("name"))))
				b.tabs = append(b.tabs, tab{name, part, strings.HasSuffix(strings.ToLower(s.attribute("state")), "hidden")})
				return b.spend(len(name))
			}
		}
		return nil
	})
}

func isTrue(value []byte) bool { return string(value) == "1" || string(value) == "true" }

func (b *workbook) readStyles(part string) error {
	custom := map[int]style{}
	return b.scan(part, func(s *scanner) (err error) {
		const styleBytes = 32
		formats := s.opens("numFmts")
		if !formats && !s.opens("cellXfs") {
			return nil
		}
		for depth := s.enter(); err == nil && s.within(depth); {
			id, _ := parseIndex(s.raw("numFmtId"))
			switch {
			case formats && s.opens("numFmt"):
				custom[id], err = customStyle(s.attribute("formatCode")), b.spend(styleBytes)
			case !formats && s.opens("xf"):
				style, isCustom := custom[id]
				if !isCustom {
					style = builtInStyle(id)
				}
				b.styles, err = append(b.styles, style), b.spend(styleBytes)
			}
		}
		return err
	})
}

func (b *workbook) readShared(part string) error {
	var text []byte
	return b.scan(part, func(s *scanner) error {
		if !s.opens("si") {
			return nil
		}
		text = appendString(text[:0], s)
		b.shared = appendField(b.shared, text)
		b.ends = append(b.ends, len(b.shared))
		return b.spend(len(text) + 8)
	})
}

// appendString appends the plain or rich text in the element that has just started.
func appendString(dst []byte, s *scanner) []byte {
	for depth := s.enter(); s.within(depth); {
		if s.opens("t") {
			from := len(dst)
			dst = s.appendText(dst)
			dst = dst[:from+len(decodeUnits(dst[from:]))]
		} else if s.opens("rPh") { // a guide to pronunciation
			for depth := s.enter(); s.within(depth); {
			}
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
func parseIndex(digits []byte) (n int, ok bool) {
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, 0 < len(digits) && len(digits) <= 9
}
