//go:build e2e && full

package cluster

import (
	"fmt"
	"testing"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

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

func TestFullUpgradeOnMySQL(t *testing.T) {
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

func TestFullUpgradeOnDerby(t *testing.T) {
	s := newSpace(t, "upgrade-derby")
	lake := s.lakeIn()
	lake(hive3)
	s.writeTables()
	s.wantRefusal(func() { lake(hive4) }, "SchemaUpgradeNeeded")
	lake(`%s, database: {upgradeTo: "4.0.1"}`, hive4)
	s.wantTablesToWork()
	s.wantText(s.kubectl("exec", "deployment/lake", "--", "bash", "-c", "cat /var/lib/hive/derby-3.1.0-*/hms-schema-version"), "3.1.0")
	s.wantRefusal(func() { lake(hive3) }, "SchemaDowngrade")
}

func TestFullUpgradeThatFailsOnPostgres(t *testing.T) {
	s := newSpace(t, "upgrade-postgres")
	database, connection := s.externalDatabase(rig.PostgreSQL)
	lake := s.lakeIn()
	lake("%s, database: {%s}", hive3, connection)
	s.writeTables()

	// The second of the five scripts creates this table.
	fixture.Must(database.DB.Exec(`CREATE TABLE "STORED_PROCS" (mine int)`))
	lake(`%s, database: {%s, upgradeTo: "4.0"}`, hive4, connection)
	s.awaitReason("SchemaUpgradeFailed", `"STORED_PROCS" already exists`, "the database is as it was")
	var version string
	if err := database.DB.QueryRow(`SELECT "SCHEMA_VERSION" FROM "VERSION"`).Scan(&version); err != nil || version != "3.1.0" {
		t.Fatalf("the schema is %s: %v", version, err)
	}

	fixture.Must(database.DB.Exec(`DROP TABLE "STORED_PROCS"`))
	s.kubectl("annotate", "hivemetastore/lake", hmsv1.RerunAnnotation+"=1")
	s.wantTablesToWork()
}
