package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

const (
	loopback = "127.0.0.1"

	// Below the kernel's range for outgoing connections, none of which can then take the port of
	// a server that is starting or stopped.
	firstPort, portCount = 12000, 20000
)

// freePorts returns n ports that no rig on this machine will hand out again until Close.
func (r *Rig) freePorts(n int) ([]int, error) {
	var ports []int
	for range 1000 {
		if port := firstPort + rand.IntN(portCount); r.reserve(port) {
			ports = append(ports, port)
		}
		if len(ports) == n {
			return ports, nil
		}
	}
	return nil, errors.New("no free port")
}

func (r *Rig) reserve(port int) bool {
	// An abstract socket is a machine-wide name that goes away with its process.
	claim, err := net.Listen("unix", fmt.Sprintf("@hms-rig-port-%d", port))
	if err != nil {
		return false
	}
	r.onClose(func() { _ = claim.Close() })

	probe, err := net.Listen("tcp", hostPort(loopback, port))
	return err == nil && probe.Close() == nil
}

func hostPort(host string, port int) string {
	return net.JoinHostPort(host, strconv.Itoa(port))
}
