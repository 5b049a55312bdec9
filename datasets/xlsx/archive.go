package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/datasets/internal/format"
)

// An archive has the parts of a workbook, by partName.
type archive map[string]*zip.File

func partName(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

func openArchive(file format.File) (archive, error) {
	z, err := zip.NewReader(file, file.Size)
	if err != nil && err != zip.ErrInsecurePath { // no name is used as a path
		return nil, fmt.Errorf("this zip file is not a whole xlsx workbook; if it holds a table, unpack it: %w", err)
	}
	z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	parts, size := archive{}, uint64(0)
	for _, f := range z.File { // package zip holds each to the size that it declares
		size += min(f.UncompressedSize64, maxUnzipped+1)
		if size > maxUnzipped {
			return nil, fmt.Errorf("unzipped, it is larger than the limit of %d GB; save the sheet as CSV", maxUnzipped>>30)
		}
		parts[partName(f.Name)] = f
	}
	return parts, nil
}

// open returns a part as UTF-8.
func (a archive) open(name string) (io.Reader, error) {
	part := a[partName(name)]
	if part == nil {
		return nil, fmt.Errorf("%w: it lacks %q", errDamaged, name)
	}
	file, err := part.Open()
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop)), damaged(err)
}

// scan calls visit at the start of each element of a large part. It may read to that element's end.
func (a archive) scan(name string, visit func(*scanner) error) error {
	text, err := a.open(name)
	if err != nil {
		return err
	}
	s := newScanner(text)
	for s.nextWithin(0) {
		if err := visit(s); err != nil {
			return err
		}
	}
	if s.err == io.EOF {
		return nil
	}
	return cmp.Or(s.err, errDamaged) // more elements have ended than began
}

// decode reads a small part whole.
func decode[T relationships | tabList | styleSheet](a archive, name string) (contents T, err error) {
	text, err := a.open(name)
	if err != nil {
		return contents, err
	}
	limited := &io.LimitedReader{R: text, N: maxListing}
	d := xml.NewDecoder(limited)
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // UTF-16 is already converted
	err = d.Decode(&contents)
	if limited.N == 0 {
		return contents, fmt.Errorf("a list of styles or sheets is longer than the limit of %d MB", maxListing>>20)
	} else if err == io.EOF { // the part is empty
		return contents, nil
	}
	return contents, damaged(err)
}

type relationships struct {
	Links []link `xml:"Relationship"`
}

// A link is a part's relationship to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Kind   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links returns those of a part, or with an empty name those of the archive.
func (a archive) links(from string) ([]link, error) {
	folder, name := path.Split(from)
	all, err := decode[relationships](a, path.Join(folder, "_rels", name+".rels"))
	for i := range all.Links {
		l := &all.Links[i]
		l.Kind = path.Base(l.Kind)
		if !path.IsAbs(l.Target) {
			l.Target = path.Join(folder, l.Target)
		}
	}
	return all.Links, err
}

// mainPart returns the name of the part that lists the sheets.
func (a archive) mainPart() (string, error) {
	links, _ := a.links("") // without them, this is some other zip file
	for _, l := range links {
		switch {
		case l.Kind != "officeDocument":
		case strings.HasSuffix(l.Target, ".bin"):
			return "", errors.New("this is a binary workbook; save it as xlsx or CSV")
		default:
			return l.Target, nil
		}
	}
	return "", errors.New("this zip file is not an xlsx workbook; save it as one or, if it holds a table, unpack it")
}
