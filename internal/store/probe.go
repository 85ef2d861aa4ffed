package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
)

// The kinds of Root that a Probe can look into.
const (
	S3   = string(kindS3)
	HDFS = string(kindHDFS)
)

// Root is one bucket, container, HDFS cluster or local disk.
type Root struct{ Kind, Authority string }

func (r Root) String() string { return r.Kind + "://" + r.Authority }

// RootOf returns what a location lies in, if that is a kind that this package reads.
func RootOf(location string) (root Root, known bool) {
	place, err := parseLocation(location)
	return Root{string(place.kind), place.authority}, err == nil
}

// File is one that a listing found.
type File struct {
	Location string
	Size     int64
}

// Probe is for diagnosis. Unlike a Store it never tries again, and its errors are the store's own.
type Probe struct {
	router *Router
	// clusters maps each authority to its *hdfsCluster.
	clusters *sync.Map
}

// Probe returns one with the Router's settings.
func (r *Router) Probe() Probe { return Probe{r, &sync.Map{}} }

// probed is what a Probe can ask of a store.
type probed interface {
	// list returns some files from any depth below a folder, with their paths as Location.
	list(ctx context.Context, folder string, limit int) ([]File, error)
	exists(ctx context.Context, folder string) (bool, error)
	ping(ctx context.Context) error
	create(ctx context.Context, file string) error
	remove(ctx context.Context, file string) error
}

func (p Probe) open(text string) (probed, location, error) {
	place, err := parseLocation(text)
	if err != nil {
		return nil, place, err
	}
	if place.kind == kindHDFS {
		node, err := p.nameNode(place.authority)
		return node, place, err
	}
	opened, err := p.router.connect(place).bucket()
	if err != nil {
		return nil, place, err
	}
	store, can := opened.(probed)
	if !can {
		err = fmt.Errorf("only S3 and HDFS can be probed, not %s", place.scheme)
	}
	return store, place, err
}

// List returns some files from any depth below a folder.
func (p Probe) List(ctx context.Context, folder string, limit int) ([]File, error) {
	store, place, err := p.open(folder)
	if err != nil {
		return nil, err
	}
	files, err := store.list(ctx, place.path, limit)
	for i, file := range files {
		files[i].Location = place.scheme + "://" + place.authority + "/" + strings.TrimPrefix(file.Location, "/")
	}
	return files, err
}

// Exists reports whether a folder, or a file of that name, is there.
func (p Probe) Exists(ctx context.Context, folder string) (bool, error) {
	store, place, err := p.open(folder)
	if place.kind == kindLocal {
		// With no parent either, this is likelier another machine's disk than a loss.
		if _, err := os.Stat(path.Dir(path.Clean(place.path))); err != nil {
			return false, err
		}
		return found(os.Stat(place.path))
	}
	if err != nil {
		return false, err
	}
	return store.exists(ctx, place.path)
}

func found(_ os.FileInfo, err error) (bool, error) {
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Ping makes the cheapest request that there is. Any answer will do.
func (p Probe) Ping(ctx context.Context, location string) error {
	store, _, err := p.open(location)
	if err != nil {
		return err
	}
	return store.ping(ctx)
}

// TryWrite makes a file in a folder, under a name that engines ignore, and deletes it.
func (p Probe) TryWrite(ctx context.Context, folder string) (file string, written bool, err error) {
	file = strings.TrimSuffix(folder, "/") + "/_hms-operator-doctor-" + rand.Text()
	store, place, err := p.open(file)
	if err != nil {
		return file, false, err
	}
	if err := store.create(ctx, place.path); err != nil {
		return file, false, err
	}
	return file, true, store.remove(ctx, place.path)
}
