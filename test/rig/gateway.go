package rig

import (
	"os/exec"
	"strings"
	"syscall"
)

// Gateway is an hms-operator gateway on loopback.
type Gateway struct {
	*server
	// Addr is host:port, URI is thrift://host:port, and HTTP is the URL under which the probes and metrics lie.
	Addr, URI, HTTP string
}

// Gateway starts a gateway in front of upstream, which is a metastore's Addr or URI.
// Its flags win over the rig's own, among which is a drain with no delay.
func (r *Rig) Gateway(upstream string, flags ...string) (*Gateway, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("gateway")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(2)
	if err != nil {
		return nil, err
	}
	address, probes := hostPort(loopback, ports[0]), hostPort(loopback, ports[1])
	args := append([]string{
		"gateway", "--listen", address, "--upstream", strings.TrimPrefix(upstream, "thrift://"), "--http-listen", probes, "--drain-delay", "0",
	}, flags...)
	g := &Gateway{Addr: address, URI: "thrift://" + address, HTTP: "http://" + probes}
	g.server = &server{
		dir:        dir,
		command:    func() *exec.Cmd { return exec.Command(binary, args...) },
		probe:      acceptsConnections(probes), // it opens last
		stopSignal: syscall.SIGTERM,
	}
	return g, r.serve(g.server)
}
