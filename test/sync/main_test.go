//go:build e2e

// Package sync tests the publisher and the applier on real metastores, Kafka and PostgreSQL.
package sync

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"hms-operator.io/hms-operator/internal/metasync"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

const patience = 90 * time.Second

type metastore struct {
	*rig.Metastore
	fixture.Hive
	database *rig.Database
}

var (
	ctx         = context.Background()
	servers     *rig.Rig
	kafka       *rig.Kafka
	certificate = fixture.NewCertificate("127.0.0.1")
	warehouse   *rig.DatabaseServer
	client      *kgo.Client
	admin       *kadm.Client

	// The metastores start when a test first needs them.
	hive3WithLog = startMetastore(rig.PostgreSQL, func(d *rig.Database) rig.MetastoreOptions { return fixture.Must(rig.NotificationLog(d)) })
	hive4        = startMetastore(rig.MySQL, func(d *rig.Database) rig.MetastoreOptions {
		return rig.MetastoreOptions{Database: d, Config: map[string]string{}}
	})
	hive3OnDerby = startMetastore("", func(*rig.Database) rig.MetastoreOptions {
		return rig.MetastoreOptions{Version: "3.1.3", Config: map[string]string{}}
	})
)

func startMetastore(engine rig.Engine, configure func(*rig.Database) rig.MetastoreOptions) func() *metastore {
	return sync.OnceValue(func() *metastore {
		m := &metastore{}
		if engine != "" {
			m.database = fixture.Must(fixture.Must(servers.Database(engine, rig.DatabaseOptions{})).Create("hive", "hive", "hive"))
		}
		options := configure(m.database)
		options.Config["hive.metastore.disallow.incompatible.col.type.changes"] = "false"
		m.Metastore = fixture.Must(servers.Metastore(options))
		m.Hive = fixture.NewHive(m.Addr)
		return m
	})
}

func TestMain(m *testing.M) {
	servers = fixture.Must(rig.New())
	defer servers.Close()
	var started sync.WaitGroup
	started.Go(func() { warehouse = fixture.Must(servers.Database(rig.PostgreSQL, rig.DatabaseOptions{})) })
	started.Go(func() {
		kafka = fixture.Must(servers.Kafka(rig.KafkaOptions{TLS: new(rig.Certificate(certificate)), Config: []string{"log.cleaner.backoff.ms=300"}}))
	})
	started.Wait()
	client = fixture.Must(kgo.NewClient(kgo.SeedBrokers(kafka.Addr), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond)))
	defer client.Close()
	admin = kadm.NewClient(client)
	m.Run()
}

// pipeline is one test's topic, target database and Hive database, which all have its name.
type pipeline struct {
	*testing.T
	name          string
	target, super *rig.Database
}

var pipelines atomic.Int32

func newPipeline(t *testing.T) *pipeline {
	p := &pipeline{T: t, name: fmt.Sprintf("p%d", pipelines.Add(1))}
	p.target = fixture.Must(warehouse.Create(p.name, p.name, fixture.AwkwardPassword))
	p.super = fixture.Must(p.target.AsAdmin())
	return p
}

// withServer adds the default foreign server, of a wrapper that takes any option and reads nothing.
func (p *pipeline) withServer() *pipeline {
	p.asAdmin(`CREATE FOREIGN DATA WRAPPER stand_in; CREATE SERVER __hive_auto_sync_server FOREIGN DATA WRAPPER stand_in;
		GRANT USAGE ON FOREIGN SERVER __hive_auto_sync_server TO ` + p.name)
	return p
}

func (p *pipeline) asAdmin(statements string) {
	p.Helper()
	if _, err := p.super.DB.Exec("SET LOCAL ROLE NONE; " + statements); err != nil {
		p.Fatal(statements, err)
	}
}

func (p *pipeline) exec(statements string) {
	p.Helper()
	if _, err := p.target.DB.Exec(statements); err != nil {
		p.Fatal(statements, err)
	}
}

func (p *pipeline) start(variables []string, arguments ...string) *rig.Sync {
	p.Helper()
	for flag, value := range map[string]string{"--brokers": kafka.Addr, "--topic": p.name} {
		if !slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, flag) }) {
			arguments = append(arguments, flag, value)
		}
	}
	process := fixture.Must(servers.Sync(variables, arguments...))
	p.Cleanup(func() {
		if process.Crash(); p.Failed() {
			log := logOf(process)
			p.Logf("%v:\n%s", arguments, log[max(0, len(log)-5000):])
		}
	})
	return process
}

// publish follows the pipeline's Hive database, and those whose names start with its name and '_'.
func (p *pipeline) publish(m *metastore, arguments ...string) *rig.Sync {
	return p.start([]string{"HMS_DATABASE_PASSWORD=hive"}, append([]string{"publish", p.name + ".*", p.name + "_*.*", "--metastore", m.URI}, arguments...)...)
}

func (p *pipeline) apply(arguments ...string) *rig.Sync {
	return p.start([]string{"HMS_TARGET_PASSWORD=" + p.target.Password + "\n"}, append([]string{"apply", "--target-url", p.target.URL()}, arguments...)...)
}

func logOf(process *rig.Sync) string { return string(fixture.Must(os.ReadFile(process.LogPath()))) }

func metricsOf(process *rig.Sync) string {
	return string(fixture.Request(http.MethodGet, process.MetricsURL))
}

// await waits until a text matches all the patterns.
func (p *pipeline) await(read func() string, patterns ...string) string {
	p.Helper()
	var text string
	fixture.Eventually(p, patience, func() error {
		text = read()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(text) {
				return fmt.Errorf("no %q in:\n%s", pattern, text)
			}
		}
		return nil
	})
	return text
}

// awaitReport waits for the last report, which is what the manager would show.
func (p *pipeline) awaitReport(process *rig.Sync, patterns ...string) string {
	p.Helper()
	return p.await(func() string {
		report := metasync.LastReport(logOf(process))
		if report == nil {
			return ""
		}
		text := fmt.Sprintf("started=%t mode=%s lag=%d tables=%d notMirrored=%d cause=", report.Started, report.Mode, report.Lag, report.Tables, report.NotMirrored)
		if report.Cause != nil {
			text += report.Cause.Reason + " " + report.Cause.Message
		}
		lines := []string{text}
		for _, problem := range report.Problems {
			lines = append(lines, fmt.Sprintf("%s %s %s", problem.Table, problem.Reason, problem.Message))
		}
		return strings.Join(lines, "\n") + "\n"
	}, patterns...)
}

func texts(db *sql.DB, query string) (all []string, err error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		all = append(all, "")
		if err := rows.Scan(&all[len(all)-1]); err != nil {
			return nil, err
		}
	}
	return all, rows.Err()
}

// awaitRows waits until a query returns these rows, in any order.
func (p *pipeline) awaitRows(query string, want ...string) {
	p.Helper()
	slices.Sort(want)
	fixture.Eventually(p, patience, func() error {
		got, err := texts(p.target.DB, query)
		if slices.Sort(got); err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("the target differs (-want +got):\n%s", cmp.Diff(want, got))
		}
		return err
	})
}

// awaitTables waits until these are the foreign tables, each as "SCHEMA.TABLE(COLUMN TYPE, ...) COMMENT".
func (p *pipeline) awaitTables(want ...string) {
	p.Helper()
	p.awaitRows(`SELECT format('%s.%s(%s)', nspname, relname,
			(SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
			|| COALESCE(' ' || obj_description(c.oid, 'pg_class'), '')
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'f'`, want...)
}

func (p *pipeline) psql(command string) string {
	psql := exec.Command(filepath.Join(fixture.Must(rig.Tool("postgresql")), "bin", "psql"), "--no-psqlrc", "--no-align", p.target.URL(), "--command", command)
	psql.Env = append(os.Environ(), "PGPASSWORD="+p.target.Password)
	return string(fixture.Must(psql.CombinedOutput()))
}

// records returns all that a topic holds.
func records(topic string) (all []*kgo.Record) {
	end, _ := fixture.Must(admin.ListEndOffsets(ctx, topic)).Lookup(topic, 0)
	reader := fixture.Must(kgo.NewClient(kgo.SeedBrokers(kafka.Addr), kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond)))
	defer reader.Close()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for next := int64(0); next < end.Offset && limited.Err() == nil; {
		reader.PollFetches(limited).EachRecord(func(record *kgo.Record) { all, next = append(all, record), record.Offset+1 })
	}
	return all
}

// events sums up each event as "TYPE TABLE".
func (p *pipeline) events() (all []string) {
	for _, record := range records(p.name) {
		event := fixture.Must(metasync.Decode(record.Value))
		all = append(all, event.Type+" "+event.Table.Table)
	}
	return all
}
