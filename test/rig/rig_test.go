//go:build e2e

package rig_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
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

func TestJavaIceberg(t *testing.T) {
	r := newRig(t)
	store, err := r.S3(rig.S3Options{})
	check(t, err)
	hdfs, err := r.HDFS()
	check(t, err)
	server, err := r.Database(rig.PostgreSQL, rig.DatabaseOptions{})
	check(t, err)
	database, err := server.Create("hive", "hive", "hive")
	check(t, err)
	metastore, err := r.Metastore(rig.MetastoreOptions{Database: database, S3: store})
	check(t, err)
	gateway, err := r.Gateway(metastore.Addr)
	check(t, err)
	python, err := r.PyIceberg(gateway.URI, store, nil)
	check(t, err)
	newJava := func(t *testing.T, locks bool) *rig.Client {
		t.Helper()
		client, err := r.JavaIceberg(gateway.URI, store, rig.JavaOptions{Locks: locks})
		check(t, err)
		t.Cleanup(client.Kill)
		return client
	}
	java := newJava(t, true)

	for name, location := range map[string]string{"s3": "s3a://iceberg/t", "hdfs": hdfs.URI + "/t", "file": "file:" + t.TempDir()} {
		t.Run(name, func(t *testing.T) { exercise(t, java, "stores."+name, rig.TableOptions{Location: location}) })
	}
	for version := 1; version <= 3; version++ {
		t.Run(fmt.Sprint("format ", version), func(t *testing.T) {
			table := fmt.Sprint("formats.v", version)
			exercise(t, java, table, rig.TableOptions{FormatVersion: version})
			wantRows(t, python, table, 1, 2, 3)
			if version > 1 {
				check(t, java.DeleteRow(table, 1))
				check(t, java.DeleteRow(table, 2))
				wantRows(t, java, table, 3)
				wantRows(t, python, table, 3)
			}
		})
	}
	t.Run("view", func(t *testing.T) {
		check(t, java.CreateView("views.v", "SELECT 1"))
		check(t, java.ReplaceView("views.v", "SELECT 2"))
		if sql, err := java.ViewSQL("views.v"); err != nil || sql != "SELECT 2" {
			t.Fatalf("the view is %q, %v", sql, err)
		}
	})
	t.Run("writers with locks", func(t *testing.T) { appendAtOnce(t, "race.locks", java, newJava(t, true), python) })
	t.Run("writers without locks", func(t *testing.T) { appendAtOnce(t, "race.free", newJava(t, false), newJava(t, false)) })
}

func appendAtOnce(t *testing.T, table string, clients ...*rig.Client) {
	t.Helper()
	check(t, clients[0].CreateTable(table, rig.TableOptions{}))
	var want []int64
	var writers sync.WaitGroup
	for id := range int64(10 * len(clients)) {
		want = append(want, id)
		writers.Go(func() {
			if err := clients[int(id)%len(clients)].Append(table, id); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for _, client := range clients {
		wantRows(t, client, table, want...)
	}
}

func TestEmulatedStores(t *testing.T) {
	r := newRig(t)
	gcs, err := r.GCS()
	check(t, err)
	azure, err := r.Azure()
	check(t, err)
	metastore, err := r.Metastore(rig.MetastoreOptions{})
	check(t, err)
	gateway, err := r.Gateway(metastore.Addr)
	check(t, err)
	properties := gcs.PyIcebergProperties()
	maps.Copy(properties, azure.PyIcebergProperties())
	client, err := r.PyIceberg(gateway.URI, nil, properties)
	check(t, err)

	for name, location := range map[string]string{"gcs": gcs.URI, "azure": azure.URI, "file": metastore.Warehouse} {
		t.Run(name, func(t *testing.T) { exercise(t, client, "stores."+name, rig.TableOptions{Location: location + "/t"}) })
	}
}
