//go:build e2e

package cluster

import (
	"fmt"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

const (
	hive3, hive4 = `image: "localhost/hms-metastore:3.1.3"`, `image: "localhost/hms-metastore:4.0.1"`
	// fitsTheNode lets the pods of two tests be scheduled on two cores.
	fitsTheNode = "resources: {requests: {cpu: 20m, memory: 1Gi}, limits: {memory: 1Gi}}"
)

// externalDatabase starts a server, and returns the fields that name a database on it.
func (s space) externalDatabase(engine rig.Engine) (*rig.Database, string) {
	server := fixture.Must(servers.Database(engine, rig.DatabaseOptions{ListenAddress: nodeIP}))
	s.Cleanup(func() { _ = server.Stop() })
	database := fixture.Must(server.Create("metastore", "hive", "first password"))
	s.secret("lake-db", map[string]string{"username": database.User, "password": database.Password})
	kind, _, _ := strings.Cut(database.URL(), ":")
	return database, fmt.Sprintf("type: %s, host: %s, port: %d, secretRef: {name: lake-db}", kind, nodeIP, server.Port)
}

// lakeIn returns what applies the metastore, with a bucket of the test's own.
func (s space) lakeIn() func(spec string, arguments ...any) {
	fixture.Check(objects.CreateBucket(s.name))
	return func(spec string, arguments ...any) {
		s.Helper()
		s.apply("HiveMetastore", "lake", "%s, %s, %s", s3Spec(s.name), fitsTheNode, fmt.Sprintf(spec, arguments...))
	}
}

var upgradedTables = []string{"sales.orders", "sales.returns", "web.clicks"}

func (s space) writeTables() {
	client := s.client()
	for i, table := range upgradedTables {
		fixture.Check(client.CreateTable(table, rig.TableOptions{}))
		fixture.Check(client.Append(table, int64(i)))
	}
}

func (s space) wantTablesToWork() {
	s.Helper()
	client := s.client()
	for i, table := range upgradedTables {
		s.wantRows(client, table, int64(i))
	}
	fixture.Check(client.CreateTable("sales.later", rig.TableOptions{}))
	fixture.Check(client.Append("sales.later", 7))
	s.wantRows(client, "sales.later", 7)
}

func (s space) podField(field string) string {
	return s.kubectl("get", "pods", "-l", "hms-operator.io/metastore=lake,app.kubernetes.io/component=metastore", "-o", "jsonpath={.items[*]"+field+"}")
}

// wantRefusal applies a spec, and checks that it stalls and leaves the running pod alone.
func (s space) wantRefusal(apply func(), reason string, words ...string) {
	s.Helper()
	before := s.podField(".metadata.uid")
	apply()
	s.awaitReason(reason, words...)
	s.kubectl("wait", "hivemetastore/lake", "--for=condition=Stalled", "--timeout=5s")
	if after := s.podField(".metadata.uid"); after != before {
		s.Fatalf("the pods %s became %s", before, after)
	}
}

func TestUpgradeOnMySQL(t *testing.T) {
	s := newSpace(t, "upgrade-mysql")
	database, connection := s.externalDatabase(rig.MySQL)
	lake := s.lakeIn()
	const quickExpiry = "config: {metastore.txn.timeout: 20s, metastore.timedout.txn.reaper.interval: 2s}"
	lake("%s, database: {%s}, %s", hive3, connection, quickExpiry)
	s.writeTables()

	t.Log("Hive 3 expires the lock of a dead writer")
	fixture.Must(database.DB.Exec(`INSERT INTO HIVE_LOCKS (HL_LOCK_EXT_ID, HL_LOCK_INT_ID, HL_TXNID, HL_DB, HL_TABLE, HL_LOCK_STATE, HL_LOCK_TYPE, HL_LAST_HEARTBEAT, HL_USER, HL_HOST)
		VALUES (999999, 1, 0, 'sales', 'orders', 'a', 'e', 1, 'dead', 'gone')`))
	fixture.Eventually(t, patience, func() error {
		var locks int
		if err := database.DB.QueryRow("SELECT COUNT(*) FROM HIVE_LOCKS").Scan(&locks); err != nil || locks > 0 {
			return fmt.Errorf("%d locks: %w", locks, err)
		}
		return nil
	})

	s.wantRefusal(func() { lake("%s, database: {%s}", hive4, connection) }, "SchemaUpgradeNeeded", "schema 3.1.0", `upgradeTo to "4.0"`)
	lake(`%s, database: {%s, upgradeTo: "4.0"}`, hive4, connection)
	s.wantTablesToWork()
	s.wantText(s.awaitReason("Serving").Status.Upgrade.Message, "from 3.1.0 to 4.0.0")
	s.wantRefusal(func() { lake("%s, database: {%s}", hive3, connection) }, "SchemaDowngrade", "schema 4.0.0", "no way back")
}
