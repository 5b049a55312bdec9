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
)

const outDir = "dist"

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
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			name, archive, err := build(version, system, arch)
			if err != nil {
				return fmt.Errorf("%s/%s: %w", system, arch, err)
			}
			if err := os.WriteFile(filepath.Join(outDir, name), archive, 0o666); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
			fmt.Println(name)
		}
	}
	return os.WriteFile(filepath.Join(outDir, "SHA256SUMS"), sums, 0o666)
}

// build returns an archive of one folder, which holds the command and its manual.
func build(version, system, arch string) (name string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "descent-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = fmt.Sprintf("descent-%s-%s-%s", version, system, arch)
	folder := filepath.Join(stage, name)
	if err := copyManual(folder); err != nil {
		return "", nil, err
	}
	compile := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", folder, "./cmd/train")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}

	var packed bytes.Buffer
	if system == "windows" {
		name, err = name+".zip", writeZip(&packed, os.DirFS(stage))
	} else {
		name, err = name+".tar.gz", writeTarGz(&packed, os.DirFS(stage))
	}
	return name, packed.Bytes(), err
}

func copyManual(folder string) error {
	if err := os.CopyFS(filepath.Join(folder, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	for _, page := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"} {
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
