//go:build e2e

package rig_test

import (
	"slices"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/test/rig"
)

const awkwardPassword = `p<&"'$%\ w`

func newRig(t *testing.T) *rig.Rig {
	t.Helper()
	r, err := rig.New()
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()) })
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRows(t *testing.T, client *rig.Client, table string, want ...int64) {
	t.Helper()
	got, err := client.Rows(table)
	check(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("%s has rows %v, want %v", table, got, want)
	}
}

// exercise makes every call that both clients support.
func exercise(t *testing.T, client *rig.Client, table string, options rig.TableOptions) {
	t.Helper()
	check(t, client.CreateTable(table, options))
	check(t, client.Append(table, 2, 1))
	check(t, client.AddColumn(table, "extra"))
	check(t, client.SetProperties(table, map[string]string{"colour": "green"}))
	check(t, client.CreateBranch(table, "audit"))
	check(t, client.Append(table, 3))
	location, err := client.MetadataLocation(table)
	check(t, err)
	if !strings.HasPrefix(location, options.Location) {
		t.Fatalf("the metadata is at %s, want it under %s", location, options.Location)
	}
	check(t, client.DropTable(table))
	if _, err := client.Rows(table); err == nil {
		t.Fatal("a dropped table can be read")
	}
	check(t, client.RegisterTable(table, location))
	wantRows(t, client, table, 1, 2, 3)
}

func TestEveryHiveOnEveryDatabase(t *testing.T) {
	r := newRig(t)
	store, err := r.S3(rig.S3Options{})
	check(t, err)

	for _, engine := range []rig.Engine{"derby", rig.MySQL, rig.MariaDB, rig.PostgreSQL} {
		t.Run(string(engine), func(t *testing.T) {
			var server *rig.DatabaseServer
			if engine != "derby" {
				server, err = newRig(t).Database(engine, rig.DatabaseOptions{})
				check(t, err)
				check(t, server.Stop())
				check(t, server.Start())
			}
			for _, version := range []string{"2.3.10", "3.1.3", "4.0.0", "4.0.1"} {
				t.Run(version, func(t *testing.T) {
					name := string(engine) + strings.ReplaceAll(version, ".", "_")
					options := rig.MetastoreOptions{Version: version, S3: store}
					if server != nil {
						options.Database, err = server.Create(name, name, awkwardPassword)
						check(t, err)
					}
					writeAndRestart(t, options, name+".events")
				})
			}
		})
	}
}

func writeAndRestart(t *testing.T, options rig.MetastoreOptions, table string) {
	t.Helper()
	r := newRig(t)
	metastore, err := r.Metastore(options)
	check(t, err)
	uri := metastore.URI
	if options.Version == "4.0.1" {
		gateway, err := r.Gateway(metastore.Addr)
		check(t, err)
		uri = gateway.URI
	}
	client, err := r.PyIceberg(uri, options.S3, nil)
	check(t, err)
	exercise(t, client, table, rig.TableOptions{})

	if options.Database == nil {
		check(t, metastore.Stop())
		check(t, metastore.Start())
		wantRows(t, client, table, 1, 2, 3)
	}
}
