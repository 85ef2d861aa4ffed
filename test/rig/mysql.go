package rig

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-sql-driver/mysql"
)

type mysqlDialect struct{}

func (mysqlDialect) prepare(s *DatabaseServer, tool string) error {
	mysqld := filepath.Join(tool, "bin", "mysqld")
	flags := append(mysqlFlags(s), "--skip-log-bin", "--mysqlx=OFF", "--innodb-flush-method=nosync")
	s.command = func() *exec.Cmd { return exec.Command(mysqld, flags...) }
	s.stopSignal = syscall.SIGTERM

	script := filepath.Join(s.dir, "admin.sql")
	if err := writeFiles(map[string]string{script: mysqlAdminScript()}); err != nil {
		return err
	}
	return runProcess(exec.Command(mysqld, slices.Concat(flags, []string{"--initialize", "--init-file=" + script})...), s.LogPath())
}

// mysqlFlags are the flags that MySQL and MariaDB share.
func mysqlFlags(s *DatabaseServer) []string {
	return []string{
		"--no-defaults",
		"--user=root", // lets root run the server; anyone else gets a warning
		"--datadir=" + filepath.Join(s.dir, "data"),
		"--socket=" + filepath.Join(s.dir, "socket"),
		"--tmpdir=" + s.dir,
		"--bind-address=" + s.Host,
		"--port=" + strconv.Itoa(s.Port),
		"--skip-name-resolve",
		"--max-connections=1000",
		"--innodb-buffer-pool-size=512M",
		"--innodb-flush-log-at-trx-commit=2",
		"--innodb-doublewrite=0",
		"--innodb-file-per-table=OFF",
	}
}

func mysqlAdminScript() string {
	return fmt.Sprintf("CREATE USER IF NOT EXISTS %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n",
		adminUser, adminPassword)
}

func (mysqlDialect) open(d *Database) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Addr, config.DBName, config.User, config.Passwd = d.address(), d.Name, d.User, d.Password
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (mysqlDialect) creationStatements(d *Database) []string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace
	return []string{
		fmt.Sprintf("CREATE DATABASE `%s`", d.Name),
		fmt.Sprintf("CREATE USER '%s' IDENTIFIED BY '%s'", escape(d.User), escape(d.Password)),
		fmt.Sprintf("GRANT ALL ON `%s`.* TO '%s'", d.Name, escape(d.User)),
	}
}

func (mysqlDialect) jdbc(d *Database) (driver, url string) {
	return "org.mariadb.jdbc.Driver", fmt.Sprintf("jdbc:mariadb://%s/%s?allowPublicKeyRetrieval=true", d.address(), d.Name)
}

func (mysqlDialect) hiveName() string { return "mysql" }
