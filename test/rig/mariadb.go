package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

type mariadbDialect struct{ mysqlDialect }

func (mariadbDialect) prepare(s *DatabaseServer, tool string) error {
	usr := filepath.Join(tool, "usr")
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(usr, program), args...)
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(tool, "libraries"))
		return cmd
	}
	script := filepath.Join(s.dir, "admin.sql")
	flags := slices.Concat(mysqlFlags(s), []string{"--basedir=" + usr, "--init-file=" + script, "--debug-no-sync"})
	s.command = func() *exec.Cmd { return command("sbin/mariadbd", flags...) }
	s.stopSignal = syscall.SIGTERM

	if err := writeFiles(map[string]string{script: mysqlAdminScript()}); err != nil {
		return err
	}
	return runProcess(command("bin/mariadb-install-db", "--no-defaults", "--basedir="+usr, "--datadir="+filepath.Join(s.dir, "data"),
		"--skip-test-db", "--skip-name-resolve", "--debug-no-sync"), s.LogPath())
}

func (m mariadbDialect) jdbc(d *Database) (driver, url string) {
	driver, url = m.mysqlDialect.jdbc(d)
	// Hive before 4.0 fails every lock on a server that calls itself MariaDB.
	return driver, url + "&useMysqlMetadata=true"
}
