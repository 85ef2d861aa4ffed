package rig

import (
	"os/exec"
	"strings"
	"syscall"
)

// Gateway is an hms-operator gateway on loopback.
type Gateway struct {
	*server
	// Addr is host:port, and URI is thrift://host:port.
	Addr, URI string
}

// Gateway starts a gateway in front of upstream, which is a metastore's Addr or URI.
func (r *Rig) Gateway(upstream string, flags ...string) (*Gateway, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("gateway")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	address := hostPort(loopback, ports[0])
	args := append([]string{"gateway", "--listen", address, "--upstream", strings.TrimPrefix(upstream, "thrift://")}, flags...)
	g := &Gateway{Addr: address, URI: "thrift://" + address}
	g.server = &server{
		dir:        dir,
		command:    func() *exec.Cmd { return exec.Command(binary, args...) },
		probe:      acceptsConnections(address),
		stopSignal: syscall.SIGTERM,
	}
	return g, r.serve(g.server)
}
