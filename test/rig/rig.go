// Package rig runs the real servers and clients of a lake as child processes, for tests and
// benchmarks. It installs them on first use, through hack/install.sh.
package rig

import (
	"errors"
	"os"
	"slices"
	"sync"
)

// Rig owns a temporary folder and every process that was started through it.
// Its methods may be called concurrently.
type Rig struct {
	dir string

	mu       sync.Mutex
	cleanups []func()
}

// quietEnvironment keeps this process and its children away from cloud metadata services.
var quietEnvironment = map[string]string{
	"AWS_EC2_METADATA_DISABLED": "true",
	"NO_GCE_CHECK":              "true",
}

// New returns a rig that runs nothing yet.
func New() (*Rig, error) {
	for name, value := range quietEnvironment {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "hms-rig-")
	if err != nil {
		return nil, err
	}
	return &Rig{dir: dir}, nil
}

// Close ends every process of the rig, newest first, and removes their files.
func (r *Rig) Close() error {
	r.mu.Lock()
	cleanups := r.cleanups
	r.cleanups = nil
	r.mu.Unlock()

	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	return os.RemoveAll(r.dir)
}

func (r *Rig) onClose(cleanup func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, cleanup)
}

func (r *Rig) newFolder(name string) (string, error) {
	return os.MkdirTemp(r.dir, name+"-")
}

// writeFiles writes each content to its path.
func writeFiles(files map[string]string) error {
	var errs []error
	for path, content := range files {
		errs = append(errs, os.WriteFile(path, []byte(content), 0o600))
	}
	return errors.Join(errs...)
}
