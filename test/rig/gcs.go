package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// GCS is a fake-gcs-server, which asks for no credentials.
type GCS struct {
	*server
	// Endpoint is http://host:port.
	Endpoint string
	// URI is the top of Bucket, with no slash at its end.
	URI string
}

// GCS starts the emulator with an empty Bucket.
func (r *Rig) GCS() (*GCS, error) {
	tool, err := Tool("fake-gcs-server")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("gcs")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "buckets", Bucket), 0o700); err != nil {
		return nil, err
	}
	address := hostPort(loopback, ports[0])
	g := &GCS{Endpoint: "http://" + address, URI: "gs://" + Bucket}
	g.server = &server{
		dir: dir,
		command: func() *exec.Cmd {
			return exec.Command(filepath.Join(tool, "bin", "fake-gcs-server"), "-scheme", "http",
				"-host", loopback, "-port", strconv.Itoa(ports[0]), "-public-host", address, "-external-url", g.Endpoint,
				"-filesystem-root", filepath.Join(dir, "buckets"), "-data", "", "-log-level", "warn")
		},
		probe:      acceptsConnections(address),
		stopSignal: syscall.SIGKILL,
	}
	return g, r.serve(g.server)
}

// Env returns the variable that points Google's libraries at the emulator.
func (g *GCS) Env() []string { return []string{"STORAGE_EMULATOR_HOST=" + g.Endpoint} }

// PyIcebergProperties lets Rig.PyIceberg keep tables under URI.
func (g *GCS) PyIcebergProperties() map[string]string {
	return map[string]string{"gcs.service.host": g.Endpoint, "gcs.oauth2.token": "anon", "gcs.project-id": "rig"}
}
