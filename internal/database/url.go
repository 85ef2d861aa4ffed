// Package database connects to the MySQL, MariaDB or PostgreSQL database behind a metastore.
package database

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Engine is a family of database servers. MariaDB counts as MySQL.
type Engine string

// The engines, spelled as Hive's schema tool spells them.
const (
	MySQL    Engine = "mysql"
	Postgres Engine = "postgres"
)

// DefaultPort returns the port that the engine usually listens on.
func (e Engine) DefaultPort() string {
	if e == Postgres {
		return "5432"
	}
	return "3306"
}

// The variables that carry credentials, which never go into a URL or an argument.
const (
	UserVariable     = "HMS_DATABASE_USER"
	PasswordVariable = "HMS_DATABASE_PASSWORD"
)

// TLSMode has the meanings of PostgreSQL's sslmode, on either engine.
type TLSMode string

// The TLS modes.
const (
	TLSDisable    TLSMode = "disable"
	TLSPrefer     TLSMode = "prefer"
	TLSRequire    TLSMode = "require"
	TLSVerifyFull TLSMode = "verify-full"
)

// Config says how to reach a database.
type Config struct {
	Engine     Engine
	Host, Port string
	Name       string
	TLS        TLSMode
	// CAFile replaces the system's roots under TLSVerifyFull.
	CAFile string

	// User and the password come from the files where those are named, and else from the variables.
	User                   string
	UserFile, PasswordFile string
	// IAMRegion, if set, has a token of RDS stand in for the password.
	IAMRegion string
}

var engineOfScheme = map[string]Engine{"mysql": MySQL, "mariadb": MySQL, "postgres": Postgres, "postgresql": Postgres}

const urlShape = "the database URL must look like mysql://USER@HOST:3306/DATABASE or postgres://USER@HOST:5432/DATABASE"

// ParseURL reads a --database-url. No error repeats the URL, which may hold a password by mistake.
func ParseURL(text string) (Config, error) {
	parsed, err := url.Parse(strings.TrimPrefix(strings.TrimSpace(text), "jdbc:"))
	if err != nil {
		return Config{}, fmt.Errorf("%s, with the password in %s", urlShape, PasswordVariable)
	}
	query := parsed.Query()
	if _, hasPassword := parsed.User.Password(); hasPassword || query.Has("password") {
		return Config{}, fmt.Errorf("the database URL holds a password, which every process can read there: put it in %s or --database-password-file", PasswordVariable)
	}
	config := Config{
		Engine: engineOfScheme[parsed.Scheme], Host: parsed.Hostname(), Name: strings.Trim(parsed.Path, "/"),
		User: parsed.User.Username(), CAFile: query.Get("sslrootcert"),
	}
	if config.Engine == "" || config.Host == "" || config.Name == "" {
		return Config{}, errors.New(urlShape)
	}
	config.Port = cmp.Or(parsed.Port(), config.Engine.DefaultPort())
	config.TLS = TLSPrefer
	if config.CAFile != "" {
		config.TLS = TLSVerifyFull
	}
	config.TLS = cmp.Or(TLSMode(strings.ToLower(query.Get("sslmode"))), config.TLS)
	if !slices.Contains([]TLSMode{TLSDisable, TLSPrefer, TLSRequire, TLSVerifyFull}, config.TLS) {
		return Config{}, errors.New("sslmode in the database URL must be disable, prefer, require or verify-full")
	}
	for option := range query {
		if option != "sslmode" && option != "sslrootcert" {
			return Config{}, fmt.Errorf("the database URL has the option %q: only sslmode and sslrootcert are known", option)
		}
	}
	return config, nil
}

// URL is the inverse of ParseURL.
func (c Config) URL() string {
	query := url.Values{"sslmode": {string(c.TLS)}}
	if c.CAFile != "" {
		query.Set("sslrootcert", c.CAFile)
	}
	address := url.URL{Scheme: string(c.Engine), Host: c.Address(), Path: "/" + c.Name, RawQuery: query.Encode()}
	if c.User != "" {
		address.User = url.User(c.User)
	}
	return address.String()
}

// Address returns HOST:PORT.
func (c Config) Address() string { return net.JoinHostPort(c.Host, c.Port) }
