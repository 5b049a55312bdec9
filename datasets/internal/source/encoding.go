package source

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/words"
)

// decode returns the file as UTF-8, which is validated later, chunk by chunk.
func (s *File) decode(name string) (io.Reader, error) {
	named, err := FindEncoding(name)
	var decoder transform.Transformer = transform.Nop
	if named != nil {
		decoder, s.encoding = named.NewDecoder(), name
	}
	return transform.NewReader(s.Reader, unicode.BOMOverride(decoder)), err
}

// FindEncoding takes the names of HTML and IANA, with or without the dashes that Python adds. It
// returns nil for UTF-8, whose decoder would hide invalid text.
func FindEncoding(name string) (encoding.Encoding, error) {
	dashed := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(cmp.Or(name, "utf-8")), "_", "-"), "-sig")
	bare := strings.ReplaceAll(dashed, "-", "")
	aliases := map[string]string{
		"utf16": "utf-16", "utf16le": "utf-16le", "utf16be": "utf-16be", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "macroman": "macintosh",
	}
	for _, spelling := range []string{name, dashed, bare, aliases[bare]} {
		named, err := htmlindex.Get(spelling)
		if err != nil {
			named, _ = ianaindex.IANA.Encoding(spelling)
		}
		if named == unicode.UTF8 {
			return nil, nil
		} else if named != nil {
			return named, nil
		}
	}
	return nil, fmt.Errorf("--encoding %s is unknown; try windows-1252, latin1, utf-16 or shift_jis", words.Quote(name))
}
