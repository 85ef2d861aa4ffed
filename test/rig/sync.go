package rig

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// Sync is an hms-operator sync publish or sync apply.
type Sync struct {
	*server
	// MetricsURL is where it serves its metrics.
	MetricsURL string
}

// Sync starts a half of a sync with these variables, and the arguments that follow "sync".
func (r *Rig) Sync(variables []string, arguments ...string) (*Sync, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("sync")
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	address := hostPort(loopback, ports[0])
	command := func() *exec.Cmd {
		cmd := exec.Command(binary, slices.Concat([]string{"sync"}, arguments, []string{"--metrics-listen", address})...)
		cmd.Env = append(os.Environ(), variables...)
		return cmd
	}
	s := &Sync{&server{dir: dir, command: command, probe: acceptsConnections(address), stopSignal: syscall.SIGTERM}, "http://" + address + "/metrics"}
	return s, r.serve(s.server)
}

// Crash ends a server with no chance to clean up. Start brings it back.
func (s *server) Crash() { s.kill() }

// NotificationLog returns the options that make Hive 3.1.3 keep a notification log, and let anyone read it.
func NotificationLog(database *Database) (MetastoreOptions, error) {
	listener, err := Tool("hive-listener")
	if err != nil {
		return MetastoreOptions{}, err
	}
	jackson, err := Tool("jackson-1")
	return MetastoreOptions{Version: "3.1.3", Database: database, Jars: []string{listener + "/*", jackson + "/*"}, Config: map[string]string{
		"metastore.transactional.event.listeners":       "org.apache.hive.hcatalog.listener.DbNotificationListener",
		"hive.metastore.event.db.notification.api.auth": "false",
	}}, err
}

// AsAdmin returns a database as the user who has every privilege sees it.
func (d *Database) AsAdmin() (*Database, error) {
	admin := &Database{Server: d.Server, Name: d.Name, User: adminUser, Password: adminPassword}
	var err error
	admin.DB, err = d.Server.open(admin)
	return admin, err
}
