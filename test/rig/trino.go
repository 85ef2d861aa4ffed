package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// trinoConfig keeps one small node on loopback, and gives up on a query long before a test does.
const trinoConfig = `coordinator=true
node-scheduler.include-coordinator=true
node.environment=rig
node.bind-ip=%[1]s
node.internal-address=%[1]s
http-server.http.port=%[2]d
http-server.log.enabled=false
discovery.uri=http://%[1]s:%[2]d
web-ui.enabled=false
task.concurrency=1
query.max-run-time=3m
`

type trino struct {
	*server
	url string
}

// Trino starts Trino 434 with the catalogs hive and iceberg.
func (r *Rig) Trino(options EngineOptions) (QueryEngine, error) {
	tool, err := Tool("trino")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("trino")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	j, err := options.engineJVM(dir)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(tool, "opt", "trino-server")
	if err := layOutTrino(home, dir, options.Files, fmt.Sprintf(trinoConfig, loopback, ports[0])); err != nil {
		return nil, err
	}
	j.flags = append(j.flags, "-Dconfig=etc/config.properties", "-Djdk.attach.allowAttachSelf=true")
	j.classPath = []string{filepath.Join(home, "lib", "*")}
	var login []string
	if user := options.Kerberos; user != nil {
		login = []string{"HMS_CLIENT_PRINCIPAL=" + user.Principal, "HMS_CLIENT_KEYTAB=" + user.Keytab}
	}
	command := func() *exec.Cmd {
		cmd := j.command("io.trino.server.TrinoServer")
		cmd.Env = options.environment(login...)
		return cmd
	}
	t := &trino{url: "http://" + hostPort(loopback, ports[0])}
	t.server = &server{dir: dir, command: command, probe: t.hasWorker, stopSignal: syscall.SIGKILL}
	return t, r.serve(t.server)
}

// layOutTrino links only two of the plugins, since Trino loads all that it finds.
func layOutTrino(home, dir string, files map[string]string, config string) error {
	catalogs, plugins := filepath.Join(dir, "etc", "catalog"), filepath.Join(dir, "plugin")
	errs := []error{os.MkdirAll(catalogs, 0o700), os.Mkdir(plugins, 0o700)}
	contents := map[string]string{filepath.Join(dir, "etc", "config.properties"): config}
	for _, name := range []string{"hive", "iceberg"} {
		errs = append(errs, os.Symlink(filepath.Join(home, "plugin", name), filepath.Join(plugins, name)))
		contents[filepath.Join(catalogs, name+".properties")] = files["trino-"+name+".properties"]
	}
	return errors.Join(append(errs, writeFiles(contents))...)
}

// hasWorker waits until the node has announced its catalogs to itself.
func (t *trino) hasWorker(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url+"/v1/info", http.NoBody)
	if err != nil {
		return err
	}
	if info, err := send(request); err != nil || !strings.Contains(info, `"starting":false`) {
		time.Sleep(time.Second) // each answer costs the starting server dearly
		return errors.Join(errors.New("still starting"), err)
	}
	_, err = t.query(ctx, "SELECT count(*) FROM system.runtime.nodes")
	return err
}

func (t *trino) Kill() { t.kill() }

func (t *trino) Query(statement string) ([][]string, error) {
	return t.query(context.Background(), statement)
}

// trinoPage is one answer of Trino's client protocol.
type trinoPage struct {
	NextURI string
	Data    [][]any
	Error   *struct{ ErrorName, Message string }
}

func (t *trino) query(ctx context.Context, statement string) ([][]string, error) {
	var rows [][]string
	page, err := fetchTrinoPage(ctx, http.MethodPost, t.url+"/v1/statement", statement)
	for ; err == nil; page, err = fetchTrinoPage(ctx, http.MethodGet, page.NextURI, "") {
		if page.Error != nil {
			return nil, fmt.Errorf("%s: %s: %s", statement, page.Error.ErrorName, page.Error.Message)
		}
		for _, cells := range page.Data {
			row := make([]string, len(cells))
			for i, cell := range cells {
				row[i] = fmt.Sprint(cell)
			}
			rows = append(rows, row)
		}
		if page.NextURI == "" {
			return rows, nil
		}
	}
	return nil, err
}

func fetchTrinoPage(ctx context.Context, method, url, body string) (page trinoPage, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return page, err
	}
	request.Header.Set("X-Trino-User", "rig")
	answer, err := send(request)
	if err != nil {
		return page, err
	}
	decoder := json.NewDecoder(strings.NewReader(answer))
	decoder.UseNumber()
	err = decoder.Decode(&page)
	return page, err
}
