package xlsx

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/format"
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
		if size += min(f.UncompressedSize64, maxUnzipped+1); size > maxUnzipped {
			return nil, fmt.Errorf("unzipped, it is larger than the limit of %d GB; save the sheet as CSV", maxUnzipped>>30)
		}
		parts[partName(f.Name)] = f
	}
	return parts, nil
}

// read hands a part to parse as UTF-8.
func (a archive) read(name string, parse func(text io.Reader) error) error {
	part := a[partName(name)]
	if part == nil {
		return fmt.Errorf("%w: it lacks %q", errDamaged, name)
	}
	file, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	text := readAhead(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	defer text.Close()
	if err := parse(text); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, text) // the checksum is compared at the end
	return damaged(err)
}

// decode reads a small part whole.
func decode[T relationships | tabList | styleSheet](a archive, name string) (contents T, err error) {
	err = a.read(name, func(text io.Reader) error {
		if a[partName(name)].UncompressedSize64 > maxListing {
			return fmt.Errorf("its part %q is larger than the limit of %d MB; save the sheet as CSV", name, maxListing>>20)
		}
		return damaged(newDecoder(text).Decode(&contents))
	})
	return contents, err
}

// scan calls visit at each element of some name that lies directly within a large part's root.
func (a archive) scan(name, element string, visit func(*scanner) error) error {
	return a.read(name, func(text io.Reader) error {
		s := newScanner(text)
		for e := range s.children() {
			if e.Name.Local != element {
				continue
			}
			if err := visit(s); err != nil {
				return cmp.Or(s.err, err)
			}
		}
		return s.err
	})
}

// readAhead unzips on another goroutine, which ends when the result is closed.
func readAhead(r io.Reader) io.ReadCloser {
	out, in := io.Pipe()
	go func() {
		w := bufio.NewWriterSize(in, window)
		_, err := w.ReadFrom(r)
		in.CloseWithError(cmp.Or(err, w.Flush()))
	}()
	return out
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
		if l.Kind = path.Base(l.Kind); !path.IsAbs(l.Target) {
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
