package rig

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// MetricsServer is Kubernetes' metrics-server, outside its cluster.
type MetricsServer struct {
	*server
	Port int
}

// MetricsServer starts one on an IP address. The caller registers it with the cluster.
func (r *Rig) MetricsServer(kubeconfig, listenAddress string) (*MetricsServer, error) {
	tool, err := Tool("metrics-server")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("metrics-server")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	m := &MetricsServer{Port: ports[0], server: &server{
		dir: dir,
		command: func() *exec.Cmd {
			return exec.Command(filepath.Join(tool, "bin", "metrics-server"),
				"--bind-address", listenAddress, "--secure-port", strconv.Itoa(ports[0]), "--cert-dir", dir,
				"--kubeconfig", kubeconfig, "--authentication-kubeconfig", kubeconfig, "--authorization-kubeconfig", kubeconfig,
				"--kubelet-insecure-tls", "--kubelet-preferred-address-types", "InternalIP",
				"--metric-resolution", "10s", "--kubelet-request-timeout", "9s")
		},
		probe:      acceptsConnections(hostPort(listenAddress, ports[0])),
		stopSignal: syscall.SIGKILL,
	}}
	return m, r.serve(m.server)
}
