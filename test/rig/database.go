package rig

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
)

// Engine is a kind of database server.
type Engine string

// The engines, named as their tools are.
const (
	MySQL      Engine = "mysql"
	MariaDB    Engine = "mariadb"
	PostgreSQL Engine = "postgresql"
)

const adminUser, adminPassword = "admin", "rig-admin-password"

// dialect is what differs between the engines.
type dialect interface {
	// prepare writes an empty data folder into s.dir, and sets how s is started and stopped.
	prepare(s *DatabaseServer, toolFolder string) error
	open(d *Database) (*sql.DB, error)
	creationStatements(d *Database) []string
	jdbc(d *Database) (driver, url string)
	// hiveName is the engine's name in Hive's schema tool, and the scheme of its URLs.
	hiveName() string
}

var dialects = map[Engine]dialect{MySQL: mysqlDialect{}, MariaDB: mariadbDialect{}, PostgreSQL: postgresDialect{}}

// DatabaseOptions configures a database server.
type DatabaseOptions struct {
	// ListenAddress is an IP address. It defaults to loopback.
	ListenAddress string
}

// DatabaseServer is a database server that does not sync its writes to disk.
type DatabaseServer struct {
	*server
	Engine Engine
	Host   string
	Port   int
	// Admin has every privilege.
	Admin *sql.DB

	rig *Rig
}

// Database is one database, as its owner sees it.
type Database struct {
	Server   *DatabaseServer
	Name     string
	User     string
	Password string
	DB       *sql.DB
}

// Database starts a server with no databases but its own.
func (r *Rig) Database(engine Engine, options DatabaseOptions) (*DatabaseServer, error) {
	dialect, known := dialects[engine]
	if !known {
		return nil, fmt.Errorf("no database engine is named %q", engine)
	}
	tool, err := Tool(string(engine))
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder(string(engine))
	if err != nil {
		return nil, err
	}
	ports, err := r.freePorts(1)
	if err != nil {
		return nil, err
	}
	s := &DatabaseServer{
		server: &server{dir: dir},
		Engine: engine,
		Host:   cmp.Or(options.ListenAddress, loopback),
		Port:   ports[0],
		rig:    r,
	}
	if s.Admin, err = s.open(&Database{Server: s, User: adminUser, Password: adminPassword}); err != nil {
		return nil, err
	}
	s.probe = s.Admin.PingContext
	if err := dialect.prepare(s, tool); err != nil {
		return nil, err
	}
	return s, r.serve(s.server)
}

// Create makes an empty database, and a new user who owns it.
func (s *DatabaseServer) Create(name, user, password string) (*Database, error) {
	d := &Database{Server: s, Name: name, User: user, Password: password}
	for _, statement := range d.dialect().creationStatements(d) {
		if _, err := s.Admin.Exec(statement); err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
		}
	}
	var err error
	d.DB, err = s.open(d)
	return d, err
}

func (s *DatabaseServer) open(d *Database) (*sql.DB, error) {
	db, err := d.dialect().open(d)
	if err == nil {
		s.rig.onClose(func() { _ = db.Close() })
	}
	return db, err
}

// URL returns the value for --database-url, which holds no password.
func (d *Database) URL() string {
	u := url.URL{Scheme: d.dialect().hiveName(), User: url.User(d.User), Host: d.address(), Path: d.Name}
	return u.String()
}

func (d *Database) address() string { return hostPort(d.Server.Host, d.Server.Port) }

func (d *Database) dialect() dialect { return dialects[d.Server.Engine] }
