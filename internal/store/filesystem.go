package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
)

// file is what an open local file and an open HDFS file share.
type file interface {
	io.ReadSeekCloser
	Readdirnames(n int) ([]string, error)
}

// fileSystem is a bucket with real folders.
type fileSystem struct {
	openFile func(ctx context.Context, name string) (file, error)
	// mounted is set where a wrong mount looks just like a folder of lost files.
	mounted bool
}

func localDisk() bucket {
	return fileSystem{mounted: true, openFile: func(_ context.Context, name string) (file, error) { return os.Open(name) }}
}

func (f fileSystem) open(ctx context.Context, name string) (io.ReadCloser, error) {
	opened, err := f.openFile(ctx, name)
	if f.mounted && errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path.Dir(name)); err != nil {
			return nil, &refusal{http.StatusNotFound, fmt.Sprintf("there is no folder %s here: run this where the warehouse is mounted", path.Dir(name))}
		}
	}
	return opened, explainFileError(err)
}

func (f fileSystem) openTail(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	opened, err := f.openFile(ctx, name)
	if err != nil {
		return nil, 0, explainFileError(err)
	}
	size, err := opened.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = opened.Seek(max(size-1, 0), io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, opened.Close())
	}
	return opened, size, nil
}

// folder reads all the names once, because a file system cannot list by prefix.
func (f fileSystem) folder(name string) Lister {
	var sorted []string
	return func(ctx context.Context, prefix string, limit int) ([]string, error) {
		if sorted == nil {
			var err error
			if sorted, err = f.names(ctx, name); err != nil {
				return nil, err
			}
		}
		first, _ := slices.BinarySearch(sorted, prefix)
		end := first
		for end < len(sorted) && end-first < limit && strings.HasPrefix(sorted[end], prefix) {
			end++
		}
		return sorted[first:end], nil
	}
}

func (f fileSystem) names(ctx context.Context, folder string) ([]string, error) {
	opened, err := f.openFile(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{}, nil
	}
	if err != nil {
		return nil, explainFileError(err)
	}
	defer func() { _ = opened.Close() }()
	names, err := opened.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

func explainFileError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotFound
	case errors.Is(err, fs.ErrPermission):
		return &refusal{http.StatusForbidden, err.Error()}
	default:
		return err
	}
}
