package main

import (
	"archive/tar"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A layer writes its files. They belong to root and carry no time, so that builds repeat exactly.
type layer func(*tar.Writer) error

type entry struct {
	header  tar.Header
	content []byte
}

func folder(name string, mode int64) entry {
	return entry{header: tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode}}
}

func file(name, content string) entry {
	return entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644}, []byte(content)}
}

func (e entry) write(archive *tar.Writer) error {
	e.header.Size = int64(len(e.content))
	if err := archive.WriteHeader(&e.header); err != nil {
		return err
	}
	_, err := archive.Write(e.content)
	return err
}

func entries(list ...entry) layer {
	return func(archive *tar.Writer) error {
		for _, e := range list {
			if err := e.write(archive); err != nil {
				return err
			}
		}
		return nil
	}
}

// together makes one layer of several.
func together(parts ...layer) layer {
	return func(archive *tar.Writer) error {
		for _, part := range parts {
			if err := part(archive); err != nil {
				return err
			}
		}
		return nil
	}
}

// copyOf puts the file or tree at source into the image at target.
func copyOf(source, target string) layer {
	return func(archive *tar.Writer) error {
		return filepath.Walk(source, func(local string, info fs.FileInfo, err error) error {
			name := path.Join(target, strings.TrimPrefix(local, source))[1:]
			if err != nil || name == "" {
				return err
			}
			e, err := readEntry(local, name, info.Mode())
			if err != nil {
				return err
			}
			return e.write(archive)
		})
	}
}

// readEntry keeps only whether a file is executable, since the rest of its mode follows the umask.
func readEntry(local, name string, mode fs.FileMode) (entry, error) {
	if mode.IsDir() {
		return folder(name, 0o755), nil
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(local)
		return entry{header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}}, err
	}
	content, err := os.ReadFile(local)
	e := entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644}, content}
	if mode&0o100 != 0 {
		e.header.Mode = 0o755
	}
	return e, err
}
