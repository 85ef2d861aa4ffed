//go:build e2e

package sync

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

// event is written out as the manual describes it, so that a change of the format fails a test.
func event(kind, id, name, columns, more string) string {
	database, table, _ := strings.Cut(name, ".")
	var list []string
	for _, column := range fixture.Columns(strings.Split(columns, ", ")...) {
		list = append(list, fmt.Sprintf(`{"name": %q, "type": %q}`, column.Name, column.Type))
	}
	return fmt.Sprintf(`{"version": 1, "type": %q, "time": "2026-01-02T03:04:05.678Z", "source": "east", "catalog": "hive", "id": %q, "later": true,
		"table": {"database": %q, "name": %q, "createTime": 1, "type": "EXTERNAL_TABLE", "location": "hdfs://nn:8020/lake/t",
		"serde": "org.apache.hadoop.hive.ql.io.orc.OrcSerde", "columns": [%s]%s}}`, kind, id, database, table, strings.Join(list, ","), more)
}

func (p *pipeline) send(messages ...string) {
	_, _ = admin.CreateTopic(ctx, 1, 1, nil, p.name) // the applier may have
	var batch []*kgo.Record
	for _, message := range messages {
		batch = append(batch, &kgo.Record{Topic: p.name, Value: []byte(message)})
	}
	fixture.Check(client.ProduceSync(ctx, batch...).FirstErr())
}

// runFix waits for a cause, and runs the SQL that it gives.
func (p *pipeline) runFix(applier *rig.Sync, cause string) {
	p.Helper()
	p.asAdmin(regexp.MustCompile(`run (.*;)`).FindStringSubmatch(p.awaitReport(applier, "cause="+cause))[1])
}

func TestTablesThatCannotBeMirroredDoNotStopTheRest(t *testing.T) {
	t.Parallel()
	p := newPipeline(t).withServer()
	p.exec(`CREATE TABLE theirs (mine int); CREATE FOREIGN TABLE foreign_theirs (mine int) SERVER __hive_auto_sync_server`)
	p.send("before the start")
	applier := p.apply()
	long := strings.Repeat("é", 32)
	p.send(
		event("create", "1", "default.first", "n int", ""),
		event("create", "2", "lake.iceberg", "n int", `, "parameters": {"table_type": "ICEBERG"}`),
		event("create", "3", "lake.acid", "n int", `, "parameters": {"transactional": "TRUE"}`),
		event("create", "4", "lake.mixed", "u uniontype<int,string>", ""),
		event("create", "5", "lake."+long, "n int", ""),
		event("create", "6", "default.theirs", "n int", ""),
		event("create", "7", "public.foreign_theirs", "n int", ""),
		event("create", "8", "lake.system", "xmin int", ""),
		`{"version": 2}`,
		event("create", "9", "lake.last", "n int", ""))
	theirs := "public.foreign_theirs(mine integer)"
	p.awaitTables("public.first(n integer)", "lake.last(n integer)", theirs)
	p.awaitReport(applier, "started=true mode= lag=0 tables=9 notMirrored=7 cause=\n",
		"iceberg UnsupportedTableFormat .* iceberg", "acid UnsupportedTableFormat .* acid", `mixed UnsupportedType .*"u"`, long+" NameTooLong .* 64 bytes",
		`\.theirs NameTaken`, "foreign_theirs NameTaken", "system TargetRefused .*system column", "MalformedMessage .* offset 0 .* not an event's JSON", "offset 9 .* upgrade")
	p.await(func() string { return metricsOf(applier) }, `errors_total{.*MalformedMessage.*} 2\n`, `not_mirrored{.*} 7\n`, `lag_events{.*} 0\n`)

	t.Log("a drop takes nothing that is someone else's, even under a name that was ours")
	p.exec(`DROP FOREIGN TABLE first; CREATE FOREIGN TABLE first (mine int) SERVER __hive_auto_sync_server; DROP TABLE theirs`)
	p.send(event("drop", "1", "default.first", "n int", ""), event("drop", "7", "public.foreign_theirs", "n int", ""),
		event("alter", "9", "lake.last", "n int", `, "parameters": {"transactional": "true"}`))
	p.awaitTables("public.first(mine integer)", "public.theirs(n integer)", theirs)

	t.Log("another wrapper's settings apply to the tables that are there")
	applier.Crash()
	p.apply("--preset=none", "--option=Files={location}/*.{format}", "--option=keys={partitionKeys}", "--table-formats=iceberg")
	p.awaitRows(`SELECT ftrelid::regclass || ' ' || ftoptions::text FROM pg_foreign_table WHERE ftoptions IS NOT NULL`,
		"theirs {files=hdfs://nn:8020/lake/t/*.orc}", "lake.iceberg {files=hdfs://nn:8020/lake/t/*.iceberg}")
}

func TestViewsAndQueriesAreWaitedFor(t *testing.T) {
	t.Parallel()
	p := newPipeline(t).withServer()
	applier := p.apply()
	p.send(event("create", "1", "lake.dropped", "n int", ""), event("create", "2", "lake.retyped", "n int", ""),
		event("create", "3", "lake.busy", "n int", ""), event("create", "4", "lake.replaced", "n int", ""), event("create", "5", "lake.staged", "n int, m int", ""))
	p.awaitRows("SELECT count(*)::text FROM pg_foreign_table", "5")
	p.exec("CREATE VIEW report AS TABLE lake.dropped UNION TABLE lake.retyped; CREATE VIEW kept AS TABLE lake.replaced")
	query := fixture.Must(p.target.DB.Begin())
	fixture.Must(query.Exec("CREATE TEMPORARY VIEW holding AS TABLE lake.busy"))

	p.send(event("drop", "1", "lake.dropped", "n int", ""), event("alter", "2", "lake.retyped", "n bigint", ""), event("alter", "3", "lake.busy", "m int", ""),
		event("drop", "4", "lake.replaced", "n int", ""), event("rename", "5", "lake.replaced", "n int, m int", ""))
	p.awaitReport(applier, "notMirrored=3", "dropped DependentObjects .*view public.report", "retyped DependentObjects .*view public.report", "busy TableBusy")
	replaced := "lake.replaced(n integer, m integer)"
	p.awaitTables("lake.dropped(n integer)", "lake.retyped(n integer)", "lake.busy(n integer)", replaced)

	p.exec("DROP VIEW report")
	fixture.Check(query.Rollback())
	p.awaitTables("lake.retyped(n bigint)", "lake.busy(m integer)", replaced)
	p.awaitRows("SELECT viewname::text FROM pg_views WHERE schemaname = 'public'", "kept")
	p.awaitReport(applier, "tables=3 notMirrored=0")
}

func TestEachMissingPrivilegeComesWithItsFix(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	reader := p.name + "_reader"
	p.asAdmin(fmt.Sprintf("ALTER DATABASE %s OWNER TO admin; CREATE FOREIGN DATA WRAPPER datalake_fdw", p.name))
	p.send(event("create", "1", "default.t", "n int", ""), event("create", "2", "lake.t", "n int", ""))
	applier := p.apply("--reader", reader)
	p.runFix(applier, "ForeignServerMissing")
	p.runFix(applier, "MissingPrivilege .* ON DATABASE")
	p.runFix(applier, "MissingPrivilege .* ON SCHEMA public")
	p.awaitTables("public.t(n integer)", "lake.t(n integer)")

	p.asAdmin(regexp.MustCompile(`run (.*;)`).FindStringSubmatch(p.awaitReport(applier, "cause=\n", "ReaderMissing"))[1])
	mayRead := fmt.Sprintf("SELECT (has_schema_privilege('%s', 'lake', 'USAGE') AND has_table_privilege('%[1]s', ftrelid, 'SELECT'))::text FROM pg_foreign_table", reader)
	p.awaitRows(mayRead, "true", "true")
	applier.Crash()
	applier = p.apply()
	p.awaitRows(mayRead, "false", "false")

	p.asAdmin("REVOKE USAGE ON FOREIGN SERVER __hive_auto_sync_server FROM " + p.name)
	p.send(event("drop", "2", "lake.t", "n int", ""))
	p.awaitReport(applier, "lag=1 ")
	p.awaitRows("SELECT next_offset::text FROM hms_operator.checkpoints", "2")
	p.runFix(applier, "MissingPrivilege .* ON FOREIGN SERVER")
	p.awaitTables("public.t(n integer)")
	p.awaitRows("SELECT next_offset::text FROM hms_operator.checkpoints", "3")
}
