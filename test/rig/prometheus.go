package rig

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Prometheus is a Prometheus server on loopback.
type Prometheus struct {
	*server
	URL string
}

// Sample is one series of a query's result.
type Sample struct {
	Labels map[string]string `json:"metric"`
	// Value holds a time, and a number as text.
	Value [2]any `json:"value"`
}

// Prometheus starts a server in a folder with these files, of which prometheus.yml configures it.
func (r *Rig) Prometheus(files map[string]string) (*Prometheus, error) {
	tool, err := Tool("prometheus")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("prometheus")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	for name, content := range files {
		if err := writeFiles(map[string]string{filepath.Join(dir, name): content}); err != nil {
			return nil, err
		}
	}
	address := hostPort(loopback, ports[0])
	p := &Prometheus{URL: "http://" + address}
	p.server = &server{
		dir: dir,
		command: func() *exec.Cmd {
			return exec.Command(filepath.Join(tool, "bin", "prometheus"), "--web.listen-address", address)
		},
		probe: func(ctx context.Context) error {
			_, err := p.Query(ctx, "up")
			return err
		},
		stopSignal: syscall.SIGKILL,
	}
	return p, r.serve(p.server)
}

// Query evaluates an expression now.
func (p *Prometheus) Query(ctx context.Context, expression string) ([]Sample, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+"/api/v1/query?query="+url.QueryEscape(expression), nil)
	if err != nil {
		return nil, err
	}
	body, err := send(request)
	if err != nil {
		return nil, err
	}
	var answer struct{ Data struct{ Result []Sample } }
	err = json.Unmarshal([]byte(body), &answer)
	return answer.Data.Result, err
}
