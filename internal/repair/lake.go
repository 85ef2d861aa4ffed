package repair

import (
	"context"
	"errors"
	"fmt"
	"io"

	"hms-operator.io/hms-operator/internal/iceberg"
	"hms-operator.io/hms-operator/internal/store"
)

const (
	// Files past smallFileBytes are read a few at a time, which bounds a run's memory.
	smallFileBytes   = 4 << 20
	largeFilesAtOnce = 2
)

// lake reads a table's files. Each error is a *damage or a *stop.
type lake struct {
	store            store.Store
	unreadableIsLost bool
	largeFiles       chan struct{}
}

func newLake(files store.Store, unreadableIsLost bool) *lake {
	return &lake{store: files, unreadableIsLost: unreadableIsLost, largeFiles: make(chan struct{}, largeFilesAtOnce)}
}

// check runs a read, and keeps it with any damage so that it can be run again before a commit.
func (l *lake) check(ctx context.Context, role role, location string, read func(context.Context) error) error {
	err := sortError(read(ctx), role, location, l.unreadableIsLost)
	if found := asDamage(err); found != nil {
		found.recheck = func(ctx context.Context) error { return l.check(ctx, role, location, read) }
	}
	return err
}

// metadata reads a metadata file, whose result may be Partial unless whole is asked for.
func (l *lake) metadata(ctx context.Context, location string, kind iceberg.Kind, whole bool) (metadata *iceberg.Metadata, err error) {
	parse := func(ctx context.Context, options iceberg.ParseOptions) error {
		return l.store.Read(ctx, location, func(content io.Reader) (err error) {
			metadata, err = iceberg.ParseMetadata(location, content, options)
			return err
		})
	}
	err = l.check(ctx, metadataFile, location, func(ctx context.Context) error {
		err := parse(ctx, iceberg.ParseOptions{Kind: kind, MaxBytes: smallFileBytes})
		if !errors.Is(err, iceberg.ErrTooLarge) && (err != nil || !whole || !metadata.Partial) {
			return err
		}
		// Start again after the wait: a response that is left waiting would break off.
		select {
		case l.largeFiles <- struct{}{}:
			defer func() { <-l.largeFiles }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := parse(ctx, iceberg.ParseOptions{Kind: kind}); err != nil || !whole || !metadata.Partial {
			return err
		}
		return parse(ctx, iceberg.ParseOptions{Kind: kind, Hint: metadata})
	})
	if err != nil {
		return nil, err
	}
	return metadata, nil
}

func (l *lake) manifests(ctx context.Context, snapshot iceberg.Snapshot) (manifests []iceberg.Manifest, err error) {
	if snapshot.ManifestList == "" {
		for _, location := range snapshot.Manifests {
			manifests = append(manifests, iceberg.Manifest{Location: location})
		}
		return manifests, nil
	}
	err = l.check(ctx, manifestList, snapshot.ManifestList, func(ctx context.Context) error {
		return l.store.Read(ctx, snapshot.ManifestList, func(content io.Reader) (err error) {
			manifests, err = iceberg.ParseManifestList(content, snapshot)
			return err
		})
	})
	return manifests, err
}

// manifest reads a whole manifest, and returns its live files if they are wanted.
func (l *lake) manifest(ctx context.Context, manifest iceberg.Manifest, wantFiles bool) (files []iceberg.DataFile, err error) {
	err = l.check(ctx, manifestFile, manifest.Location, func(ctx context.Context) error {
		return l.store.Read(ctx, manifest.Location, func(content io.Reader) error {
			files = nil
			return iceberg.ParseManifest(content, manifest, func(file iceberg.DataFile) {
				if wantFiles {
					files = append(files, file)
				}
			})
		})
	})
	return files, err
}

type wrongSize struct{ actual, recorded int64 }

func (w wrongSize) Error() string {
	return fmt.Sprintf("it has %d bytes, and its manifest says %d", w.actual, w.recorded)
}
func (wrongSize) Unwrap() error { return iceberg.ErrInvalid }

func (l *lake) dataFile(ctx context.Context, file iceberg.DataFile) error {
	return l.check(ctx, dataFile, file.Location, func(ctx context.Context) error {
		size, err := l.store.Size(ctx, file.Location)
		if err == nil && size != file.Size {
			return wrongSize{size, file.Size}
		}
		return err
	})
}
