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

// scan calls visit at each token of a part that visit itself does not read.
func (a archive) scan(name string, visit func(*scanner) error) error {
	part := a[partName(name)]
	if part == nil {
		return fmt.Errorf("%w: it lacks %q", errDamaged, name)
	}
	file, err := part.Open()
	if err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	text := readAhead(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	defer text.Close()
	s := &scanner{source: text}
	for s.next() {
		if err := visit(s); err != nil {
			return cmp.Or(s.err, err)
		}
	}
	return s.err
}

// readAhead unzips on another goroutine, which ends when the result is closed.
func readAhead(r io.Reader) io.ReadCloser {
	out, in := io.Pipe()
	go func() {
		w := bufio.NewWriterSize(in, window)
		_, err := w.ReadFrom(r)
		if err = cmp.Or(err, w.Flush()); err != nil {
			err = fmt.Errorf("%w: %v", errDamaged, err)
		}
		in.CloseWithError(err)
	}()
	return out
}

// A link is a part's relationship to another.
type link struct{ id, kind, target string }

// links returns those of a part, or with an empty name those of the archive.
func (a archive) links(from string) (links []link, err error) {
	const linkBytes, mostBytes = 48, 16 << 20
	folder, name := path.Split(from)
	size := 0
	err = a.scan(path.Join(folder, "_rels", name+".rels"), func(s *scanner) error {
		if !s.opens("Relationship") {
			return nil
		}
		l := link{s.attribute("Id"), path.Base(s.attribute("Type")), s.attribute("Target")}
		if !path.IsAbs(l.target) {
			l.target = path.Join(folder, l.target)
		}
		if links, size = append(links, l), size+len(l.id)+len(l.kind)+len(l.target)+linkBytes; size > mostBytes {
			return errDamaged
		}
		return nil
	})
	return links, err
}

// mainPart returns the name of the part that lists the sheets.
func (a archive) mainPart() (string, error) {
	links, _ := a.links("") // without them, this is some other zip file
	for _, l := range links {
		switch {
		case l.kind != "officeDocument":
		case strings.HasSuffix(l.target, ".bin"):
			return "", errors.New("this is a binary workbook; save it as xlsx or CSV")
		default:
			return l.target, nil
		}
	}
	return "", errors.New("this zip file is not an xlsx workbook; save it as one or, if it holds a table, unpack it")
}
