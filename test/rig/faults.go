package rig

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// AddUser lets one more pair of keys do some of Read, List and Write. The server takes a moment to follow.
func (s *S3) AddUser(accessKey, secretKey string, actions ...string) error {
	path := filepath.Join(s.dir, "s3.json")
	var config struct {
		Identities []any `json:"identities"`
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return err
	}
	config.Identities = append(config.Identities, map[string]any{
		"name": accessKey, "actions": actions, "credentials": []any{map[string]string{"accessKey": accessKey, "secretKey": secretKey}},
	})
	if text, err = json.Marshal(config); err != nil {
		return err
	}
	if err := writeFiles(map[string]string{path: string(text)}); err != nil {
		return err
	}
	return s.running.cmd.Process.Signal(syscall.SIGHUP)
}

// RestartAhead starts the KDC again, with its clock set forward.
func (k *KDC) RestartAhead(by time.Duration) error {
	if err := k.Stop(); err != nil {
		return err
	}
	k.command = func() *exec.Cmd { return k.tool("sbin/krb5kdc", "-n", "-T", strconv.Itoa(int(by.Seconds()))) }
	return k.Start()
}

// HDFSAdmin runs `hdfs dfsadmin`.
func (r *Rig) HDFSAdmin(cluster *HDFS, args ...string) error {
	dir, err := r.newFolder("dfsadmin")
	if err != nil {
		return err
	}
	j, err := hdfsJVM(dir, loopback, make([]int, 5), nil) // a client listens on no port
	if err != nil {
		return err
	}
	return runProcess(j.command(append([]string{"org.apache.hadoop.hdfs.tools.DFSAdmin", "-fs", cluster.URI}, args...)...), filepath.Join(dir, "admin.log"))
}
