//go:build e2e

package sync

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"hms-operator.io/hms-operator/test/fixture"
)

func TestApplierIsAwayWhileKafkaForgets(t *testing.T) {
	t.Parallel()
	p, m := newPipeline(t).withServer(), hive3WithLog()
	state := p.name + ".state"
	fixture.Must(admin.CreateTopic(ctx, 1, 1, map[string]*string{
		"cleanup.policy": new("compact"), "segment.ms": new("1"), "delete.retention.ms": new("0"), "min.cleanable.dirty.ratio": new("0"),
	}, state))
	m.CreateDatabase(p.name)
	kept, gone := p.table("kept", "n int"), p.table("gone", "n int")
	m.Create(kept)
	m.Create(gone)
	publisher, applier := p.publish(m), p.apply()
	p.awaitTables(p.name+".kept(n integer)", p.name+".gone(n integer)")
	p.exec("CREATE VIEW on_kept AS TABLE " + p.name + ".kept")
	applier.Crash()

	m.Drop(p.name, "gone")
	kept.Name = "renamed"
	m.Alter(p.name, "kept", kept)
	m.Create(p.table("late", "n int"))
	p.await(func() string { return fmt.Sprint(p.events()) }, "drop gone", "rename renamed", "create late")
	fixture.Eventually(t, patience, func() error {
		// Only a new segment lets the cleaner at the one before it.
		fixture.Check(client.ProduceSync(ctx, &kgo.Record{Topic: state, Key: []byte("roll"), Value: []byte("on")}).FirstErr())
		if slices.ContainsFunc(records(state), func(record *kgo.Record) bool { return record.Value == nil }) {
			return errors.New("the tombstone is still there")
		}
		return nil
	})
	publisher.Crash()
	fixture.Check(fixture.Must(admin.DeleteRecords(ctx, fixture.Must(admin.ListEndOffsets(ctx, p.name)).Offsets())).Error())
	fixture.Check(applier.Start())
	p.awaitTables(p.name+".renamed(n integer)", p.name+".late(n integer)")

	t.Log("both topics are lost, and the tables change meanwhile")
	m.Drop(p.name, "late")
	fixture.Check(fixture.Must(admin.DeleteTopics(ctx, p.name, state)).Error())
	time.Sleep(2 * time.Second) // for the applier to find them empty, which must cost no table
	p.awaitTables(p.name+".renamed(n integer)", p.name+".late(n integer)")
	fixture.Check(publisher.Start())
	p.awaitTables(p.name + ".renamed(n integer)")
	p.awaitReport(applier, "tables=1 notMirrored=0 cause=\n")
	p.await(func() string { return p.psql(`\sv on_kept`) }, "renamed")
}

func TestNewTopicsThatLackMostTablesDropNone(t *testing.T) {
	t.Parallel()
	p, m := newPipeline(t).withServer(), hive3OnDerby()
	for i := range 10 {
		p.send(event("create", fmt.Sprint(i), fmt.Sprint("lake.t", i), "n int", ""))
	}
	applier := p.apply()
	const count = "SELECT count(*)::text FROM pg_foreign_table"
	p.awaitRows(count, "10")
	applier.Crash()

	topic := "--topic=" + p.name + "-new"
	p.publish(m, topic, "--source=east")
	p.awaitReport(p.apply(topic), "notMirrored=10", `t0 Orphaned .* DROP FOREIGN TABLE lake\.t0;`)
	p.awaitRows(count, "10")
}

func TestStateTopicThatWouldForgetIsRefused(t *testing.T) {
	t.Parallel()
	p := newPipeline(t).withServer()
	fixture.Must(admin.CreateTopic(ctx, 1, 1, nil, p.name+".state"))
	applier := p.apply()
	p.awaitReport(applier, "cause=TopicNotCompacted .*--add-config cleanup.policy=compact")
	fixture.Must(admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, p.name+".state"))
	p.awaitReport(applier, "started=true .* cause=\n")
}
