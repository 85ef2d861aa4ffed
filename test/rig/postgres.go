package rig

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver "pgx"
)

type postgresDialect struct{}

func (postgresDialect) prepare(s *DatabaseServer, tool string) error {
	data, passwordFile := filepath.Join(s.dir, "data"), filepath.Join(s.dir, "password")
	s.command = func() *exec.Cmd {
		return postgresCommand(tool, "postgres", "-D", data, "-h", s.Host, "-p", strconv.Itoa(s.Port),
			"--unix_socket_directories=", "--max_connections=500", "--dynamic_shared_memory_type=mmap",
			"--fsync=off", "--full_page_writes=off", "--synchronous_commit=off")
	}
	s.stopSignal = syscall.SIGINT // SIGTERM would wait for the clients to leave

	if err := writeFiles(map[string]string{passwordFile: adminPassword}); err != nil {
		return err
	}
	initdb := postgresCommand(tool, "initdb", "--pgdata", data, "--username", adminUser, "--pwfile", passwordFile,
		"--encoding=UTF8", "--no-locale", "--no-sync")
	if err := runProcess(initdb, s.LogPath()); err != nil {
		return err
	}
	return writeFiles(map[string]string{filepath.Join(data, "pg_hba.conf"): "host all all all scram-sha-256\n"})
}

func postgresCommand(tool, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(tool, "bin", program), args...)
	// Unlike SIGKILL, SIGQUIT lets the server give back its shared memory.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root, and another user could not read root's tool cache.
		const nobody = 65534
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}}
	}
	return cmd
}

func (postgresDialect) open(d *Database) (*sql.DB, error) {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(d.User, d.Password),
		Host:     d.address(),
		Path:     cmp.Or(d.Name, "postgres"),
		RawQuery: "sslmode=disable",
	}
	return sql.Open("pgx", u.String())
}

func (postgresDialect) creationStatements(d *Database) []string {
	return []string{
		fmt.Sprintf(`CREATE USER "%s" PASSWORD '%s'`, d.User, strings.ReplaceAll(d.Password, "'", "''")),
		fmt.Sprintf(`CREATE DATABASE "%s" OWNER "%s"`, d.Name, d.User),
		// Whatever the administrator creates in this database then belongs to its owner.
		fmt.Sprintf(`ALTER ROLE %s IN DATABASE "%s" SET role = "%s"`, adminUser, d.Name, d.User),
	}
}

func (postgresDialect) jdbc(d *Database) (driver, url string) {
	return "org.postgresql.Driver", fmt.Sprintf("jdbc:postgresql://%s/%s", d.address(), d.Name)
}

func (postgresDialect) hiveName() string { return "postgres" }
