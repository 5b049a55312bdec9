// Release builds the command for each platform, and writes archives and their checksums.
//
//	go run ./internal/release v1.2.3
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

const outDir = "dist"

// A target is one archive's platform. Loading MPI takes glibc, so only Linux builds without it are static.
type target struct {
	system, arch string
	mpi          bool
}

var targets = []target{
	{"linux", "amd64", false}, {"linux", "arm64", false},
	{"linux", "amd64", true}, {"linux", "arm64", true},
	{"darwin", "amd64", false}, {"darwin", "arm64", false},
	{"windows", "amd64", false}, {"windows", "arm64", false},
}

func (t target) String() string {
	if t.mpi {
		return t.system + "-" + t.arch + "-mpi"
	}
	return t.system + "-" + t.arch
}

// goCommand runs go build, or another verb that takes its flags, for the target.
func (t target) goCommand(verb string, args ...string) *exec.Cmd {
	tags := "-tags=nompi"
	if t.mpi {
		tags = "-tags="
	}
	cmd := exec.Command("go", append([]string{verb, tags}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.system, "GOARCH="+t.arch), os.Stderr
	return cmd
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || !regexp.MustCompile(`^v[0-9][\w.+-]*$`).MatchString(os.Args[1]) {
		log.Fatal("usage, from the repository's root: go run ./internal/release v1.2.3")
	}
	if err := release(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func release(version string) error {
	if err := os.MkdirAll(outDir, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, t := range targets {
		name, archive, err := build(version, t)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		if err := os.WriteFile(filepath.Join(outDir, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(name)
	}
	return os.WriteFile(filepath.Join(outDir, "SHA256SUMS"), sums, 0o666)
}

// build returns an archive of one folder, which holds the command and its manual.
func build(version string, t target) (name string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "descent-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = fmt.Sprintf("descent-%s-%s", version, t)
	folder := filepath.Join(stage, name)
	if err := copyManual(folder); err != nil {
		return "", nil, err
	}
	compile := t.goCommand("build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", folder, "./cmd/train")
	if err := compile.Run(); err != nil {
		return "", nil, err
	}

	var packed bytes.Buffer
	if t.system == "windows" {
		name, err = name+".zip", writeZip(&packed, os.DirFS(stage))
	} else {
		name, err = name+".tar.gz", writeTarGz(&packed, os.DirFS(stage))
	}
	return name, packed.Bytes(), err
}

func copyManual(folder string) error {
	if err := os.MkdirAll(filepath.Join(folder, "docs"), 0o777); err != nil {
		return err
	}
	pages, _ := filepath.Glob("docs/*.md") // only a bad pattern is an error
	pictures, _ := filepath.Glob("docs/*.png")
	for _, page := range slices.Concat(pages, pictures, []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"}) {
		text, err := os.ReadFile(page)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, page), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func writeZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

func writeTarGz(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}
