package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
)

// Client is a real Iceberg client in a process of its own. Names are "namespace.table". Every
// call loads the table afresh, and a failure is the client's own error. Calls run one at a time.
// Tables have the columns `id long` and `note string`.
type Client struct {
	process *process

	mu       sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
}

// TableOptions configures a new table.
type TableOptions struct {
	// Location defaults to a folder in the namespace's location.
	Location string
	// FormatVersion defaults to 2. PyIceberg cannot write version 3.
	FormatVersion int
	Properties    map[string]string
}

// request is one line to the client. The reply is one line with a "result" or an "error".
type request struct {
	Operation     string            `json:"operation"`
	Name          string            `json:"name,omitempty"`
	Argument      string            `json:"argument,omitempty"`
	IDs           []int64           `json:"ids,omitempty"`
	FormatVersion int               `json:"format_version,omitempty"`
	Properties    map[string]string `json:"properties,omitempty"`
}

// startClient runs cmd in dir and has it connect to a catalog with the given properties.
func (r *Rig) startClient(cmd *exec.Cmd, dir string, properties map[string]string) (*Client, error) {
	cmd.Dir = dir
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p, err := startProcess(cmd, filepath.Join(dir, "client.log"))
	if err != nil {
		return nil, err
	}
	c := &Client{process: p, requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout)}
	r.onClose(c.Kill)
	return c, c.call(request{Operation: "connect", Properties: properties}, nil)
}

// Kill ends the client at once, even in the middle of a call.
func (c *Client) Kill() { c.process.kill() }

// CreateTable creates a table, and its namespace if that is missing.
func (c *Client) CreateTable(name string, options TableOptions) error {
	return c.call(request{
		Operation: "create-table", Name: name,
		Argument: options.Location, FormatVersion: options.FormatVersion, Properties: options.Properties,
	}, nil)
}

// RegisterTable adds a table for an existing metadata file, and its namespace if that is missing.
func (c *Client) RegisterTable(name, metadataLocation string) error {
	return c.call(request{Operation: "register-table", Name: name, Argument: metadataLocation}, nil)
}

// DropTable removes a table from the catalog and keeps its files.
func (c *Client) DropTable(name string) error {
	return c.call(request{Operation: "drop-table", Name: name}, nil)
}

// Append commits one data file with a row for each id.
func (c *Client) Append(name string, ids ...int64) error {
	return c.call(request{Operation: "append", Name: name, IDs: ids}, nil)
}

// Rows reads the table's data files and returns the ids in order.
func (c *Client) Rows(name string) ([]int64, error) {
	var ids []int64
	err := c.call(request{Operation: "rows", Name: name}, &ids)
	return ids, err
}

// AddColumn adds an optional string column.
func (c *Client) AddColumn(name, column string) error {
	return c.call(request{Operation: "add-column", Name: name, Argument: column}, nil)
}

// SetProperties commits table properties.
func (c *Client) SetProperties(name string, properties map[string]string) error {
	return c.call(request{Operation: "set-properties", Name: name, Properties: properties}, nil)
}

// CreateBranch starts a branch at the current snapshot.
func (c *Client) CreateBranch(name, branch string) error {
	return c.call(request{Operation: "create-branch", Name: name, Argument: branch}, nil)
}

// MetadataLocation loads the table and returns its pointer, so it fails on a broken table.
func (c *Client) MetadataLocation(name string) (string, error) {
	var location string
	err := c.call(request{Operation: "metadata-location", Name: name}, &location)
	return location, err
}

// DeleteRow commits a delete file for the row with this id: a position delete file in format
// version 2, and a deletion vector in version 3. Only JavaIceberg can.
func (c *Client) DeleteRow(name string, id int64) error {
	return c.call(request{Operation: "delete-row", Name: name, IDs: []int64{id}}, nil)
}

// CreateView creates a view, and its namespace if that is missing. Only JavaIceberg can.
func (c *Client) CreateView(name, sql string) error {
	return c.call(request{Operation: "create-view", Name: name, Argument: sql}, nil)
}

// ReplaceView commits a new version of a view. Only JavaIceberg can.
func (c *Client) ReplaceView(name, sql string) error {
	return c.call(request{Operation: "replace-view", Name: name, Argument: sql}, nil)
}

// ViewSQL returns the query of a view's current version. Only JavaIceberg can.
func (c *Client) ViewSQL(name string) (string, error) {
	var sql string
	err := c.call(request{Operation: "view-sql", Name: name}, &sql)
	return sql, err
}

func (c *Client) call(req request, result any) error {
	c.mu.Lock()
	defer c.mu.Unlock()

	reply := struct {
		Result any    `json:"result"`
		Error  string `json:"error"`
	}{Result: result}
	if err := errors.Join(c.requests.Encode(req), c.replies.Decode(&reply)); err != nil {
		return c.process.explain(err)
	}
	if reply.Error != "" {
		return fmt.Errorf("%s %s: %s", req.Operation, req.Name, reply.Error)
	}
	return nil
}
