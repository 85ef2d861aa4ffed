package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const hdfsServers = "org.apache.hadoop.hdfs.server."

// HDFS is a NameNode and one DataNode, with no permission checks.
type HDFS struct {
	// ConfDir serves as HADOOP_CONF_DIR.
	ConfDir string
	// Addr is the NameNode's host:port, and URI is hdfs://host:port.
	Addr, URI          string
	NameNode, DataNode Daemon
}

// HDFS starts an empty file system on loopback.
func (r *Rig) HDFS() (*HDFS, error) { return r.HDFSOn(loopback) }

// HDFSOn starts one that serves its clients on an IP address.
func (r *Rig) HDFSOn(host string) (*HDFS, error) {
	return r.startHDFS(host, nil)
}

func (r *Rig) startHDFS(host string, settings map[string]string, javaFlags ...string) (*HDFS, error) {
	dir, err := r.newFolder("hdfs")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(5)
	if err != nil {
		return nil, err
	}
	j, err := hdfsJVM(dir, host, ports, settings)
	if err != nil {
		return nil, err
	}
	j.flags = append(j.flags, javaFlags...)
	if err := runProcess(j.command(hdfsServers+"namenode.NameNode", "-format"), filepath.Join(dir, "format.log")); err != nil {
		return nil, err
	}
	address := hostPort(host, ports[0])
	nameNode, err := r.startHDFSDaemon(j, "namenode.NameNode", acceptsConnections(address))
	if err != nil {
		return nil, err
	}
	dataNode, err := r.startHDFSDaemon(j, "datanode.DataNode", hasLiveDataNode(hostPort(loopback, ports[1])))
	return &HDFS{Addr: address, URI: "hdfs://" + address, ConfDir: dir, NameNode: nameNode, DataNode: dataNode}, err
}

func hdfsJVM(dir, host string, ports []int, settings map[string]string) (*jvm, error) {
	hadoop, err := Tool("hadoop")
	if err != nil {
		return nil, err
	}
	extraJars, err := Tool("hdfs")
	if err != nil {
		return nil, err
	}
	j, err := newJVM("java-17", dir, false)
	if err != nil {
		return nil, err
	}
	j.flags = append(j.flags, "--add-opens=java.base/java.lang=ALL-UNNAMED")
	j.classPath = slices.Concat(j.classPath, hadoopClassPath(hadoop), []string{filepath.Join(extraJars, "*")})

	// The daemons insist on the folders of their web pages, which only the full release has.
	for _, webApp := range []string{"hdfs", "datanode"} {
		if err := os.MkdirAll(filepath.Join(dir, "webapps", webApp), 0o700); err != nil {
			return nil, err
		}
	}
	site := map[string]string{
		"fs.defaultFS":                    "hdfs://" + hostPort(host, ports[0]),
		"dfs.namenode.http-address":       hostPort(loopback, ports[1]),
		"dfs.datanode.address":            hostPort(host, ports[2]),
		"dfs.datanode.ipc.address":        hostPort(loopback, ports[3]),
		"dfs.datanode.http.address":       hostPort(loopback, ports[4]),
		"dfs.datanode.hostname":           host,
		"hadoop.tmp.dir":                  dir,
		"dfs.replication":                 "1",
		"dfs.permissions.enabled":         "false",
		"dfs.namenode.safemode.extension": "0",
	}
	maps.Copy(site, settings)
	return j, writeFiles(map[string]string{
		filepath.Join(dir, "log4j.properties"): "log4j.rootLogger=INFO,console\n" +
			"log4j.appender.console=org.apache.log4j.ConsoleAppender\n" +
			"log4j.appender.console.layout=org.apache.log4j.SimpleLayout\n",
		filepath.Join(dir, "hdfs-site.xml"): siteXML(site),
	})
}

func (r *Rig) startHDFSDaemon(j *jvm, class string, probe func(context.Context) error) (*server, error) {
	dir, err := r.newFolder(class)
	if err != nil {
		return nil, err
	}
	command := func() *exec.Cmd { return j.command(hdfsServers + class) }
	s := &server{dir: dir, command: command, probe: probe, stopSignal: syscall.SIGTERM}
	return s, r.serve(s)
}

// hasLiveDataNode waits for a storage report, before which the NameNode places no block.
func hasLiveDataNode(nameNodeHTTP string) func(context.Context) error {
	url := fmt.Sprintf("http://%s/jmx?get=Hadoop:service=NameNode,name=FSNamesystemState::CapacityRemaining", nameNodeHTTP)
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
		if err != nil {
			return err
		}
		state, err := send(request)
		if err == nil && strings.Contains(state, `"CapacityRemaining" : 0`) {
			return errors.New("the NameNode knows of no storage")
		}
		return err
	}
}
