//go:build e2e && full

package cluster

import (
	"testing"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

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
