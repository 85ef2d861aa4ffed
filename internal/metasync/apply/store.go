package apply

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"hms-operator.io/hms-operator/internal/metasync"
)

const stateSchema = "hms_operator"

// A regclass, unlike an oid, still names the same table after a dump and a restore.
const createState = `
	CREATE TABLE hms_operator.checkpoints (
		topic text, catalog text, source text, topic_id text NOT NULL, next_offset bigint NOT NULL,
		PRIMARY KEY (topic, catalog, source));
	CREATE TABLE hms_operator.tables (
		key text PRIMARY KEY, source text NOT NULL, catalog text NOT NULL, name text NOT NULL, stream text NOT NULL, event text NOT NULL,
		relation regclass, schema_name text NOT NULL DEFAULT '', table_name text NOT NULL DEFAULT '', readers text[],
		reason text NOT NULL DEFAULT '', message text NOT NULL DEFAULT '');
	CREATE INDEX ON hms_operator.tables (table_name, schema_name);
	CREATE INDEX ON hms_operator.tables (key) WHERE reason <> ''`

// mine picks an applier's rows, given its catalog and its source as $1 and $2.
const mine = ` catalog = $1 AND $2 IN ('', source) `

// record notes what the tables are to be, and returns their keys in the order to settle them in.
func (a *applier) record(ctx context.Context, tx pgx.Tx, events []*metasync.Event) ([]string, error) {
	var drops, others, keys, sources, names, encoded []string
	seen := map[string]bool{}
	for _, event := range slices.Backward(events) {
		key := event.Key()
		if seen[key] {
			continue
		}
		if seen[key] = true; event.Type == metasync.Drop {
			drops = append(drops, key)
		} else {
			others = append(others, key)
		}
		keys, sources = append(keys, key), append(sources, event.Source)
		names, encoded = append(names, metasync.Clip(event.Table.Name().String())), append(encoded, string(event.Encode()))
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO hms_operator.tables AS old (catalog, stream, key, source, name, event)
		SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[])
		ON CONFLICT (key) DO UPDATE SET stream = excluded.stream, name = excluded.name, event = excluded.event
		WHERE (old.stream, old.event) <> (excluded.stream, excluded.event)`, a.catalog, a.streamID(), keys, sources, names, encoded)
	slices.Reverse(others)
	return append(drops, others...), err
}

// settle makes the target match some entries. If the server refuses, it halves them until the one at fault stands alone.
func (a *applier) settle(ctx context.Context, tx pgx.Tx, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	p := &plan{mapping: &a.mapping, stream: a.streamID()}
	if err := p.load(ctx, tx, keys); err != nil {
		return err
	}
	before := map[string]entry{}
	for key, e := range p.entries {
		before[key] = *e
	}
	for _, key := range keys {
		if e := p.entries[key]; e != nil {
			p.settle(e)
		}
	}
	refusal, err := attempt(ctx, tx, p.statements)
	switch {
	case err != nil:
		return err
	case refusal != nil && len(keys) > 1:
		if err := a.settle(ctx, tx, keys[:len(keys)/2]); err != nil {
			return err
		}
		return a.settle(ctx, tx, keys[len(keys)/2:])
	case refusal != nil:
		e := before[keys[0]]
		problem := a.explainRefusal(refusal, e.at, p.entries[keys[0]].problem)
		if a.noteProblem(&e, problem); problem != e.problem {
			_, err = tx.Exec(ctx, `UPDATE hms_operator.tables SET reason = $2, message = $3 WHERE key = $1`, keys[0], problem.Reason, problem.Message)
		}
		return err
	}
	for key, e := range p.entries {
		a.noteProblem(new(before[key]), e.problem)
	}
	return save(ctx, tx, p.entries)
}

func (a *applier) noteProblem(before *entry, problem metasync.Problem) {
	if problem != before.problem && problem.Reason != "" {
		problem.Table = metasync.Clip(before.event.FullName())
		a.monitor.Warn(problem)
	}
	a.counted = a.counted && problem == before.problem
	a.cured = a.cured || (before.problem.Reason != "" && problem.Reason == "")
}

// attempt runs statements wholly or not at all. A refusal is about them, and an error is about the server.
func attempt(ctx context.Context, tx pgx.Tx, statements []string) (refusal *pgconn.PgError, err error) {
	if len(statements) == 0 {
		return nil, nil
	}
	_, err = tx.Exec(ctx, "SAVEPOINT ddl; "+strings.Join(statements, "; ")+"; RELEASE ddl")
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered || slices.Contains([]string{"08", "25", "53", "57", "58"}, refusal.Code[:2]) {
		return nil, err
	}
	_, err = tx.Exec(ctx, "ROLLBACK TO ddl; RELEASE ddl")
	return refusal, err
}

func (a *applier) explainRefusal(refusal *pgconn.PgError, at name, planned metasync.Problem) metasync.Problem {
	said := strings.Join(strings.Fields(strings.Join([]string{refusal.Message, refusal.Detail}, ". ")), " ")
	if planned.Reason != "" {
		said = planned.Message + "; and " + said
	}
	switch {
	case refusal.Code == "2BP01" || (refusal.Code == "0A000" && strings.Contains(said, "depends on")):
		return *metasync.Problemf(reasonDependents, "it is left as it was until you drop what depends on it: %s", said)
	case refusal.Code == "55P03" || refusal.Code == "40P01":
		return *metasync.Problemf(reasonBusy, "a query or an open transaction holds %s: it is changed once that ends", at)
	case refusal.Code == "42501" && strings.Contains(said, "owner"):
		return *metasync.Problemf(reasonPrivilege, "run ALTER FOREIGN TABLE %s OWNER TO %s; because: %s", at.sql(), identifier(a.conn.Config().User), said)
	default:
		return *metasync.Problemf(reasonRefused, "the target refuses it: %s", strings.TrimSpace(said+" "+refusal.Hint))
	}
}

func save(ctx context.Context, tx pgx.Tx, entries map[string]*entry) error {
	type row struct {
		name
		metasync.Problem `json:"problem"`
		Key              string   `json:"key"`
		Readers          []string `json:"readers"`
	}
	var gone []string
	var rows []row
	for key, e := range entries {
		if e.event.Type == metasync.Drop && e.at == (name{}) {
			gone = append(gone, key)
		} else if e.changed {
			rows = append(rows, row{e.at, e.problem, key, e.readers})
		}
	}
	if len(gone) > 0 {
		if _, err := tx.Exec(ctx, `DELETE FROM hms_operator.tables WHERE key = ANY($1::text[])`, gone); err != nil {
			return err
		}
	}
	if len(rows) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(rows) // text always encodes
	_, err := tx.Exec(ctx, `
		UPDATE hms_operator.tables old SET schema_name = new.schema, table_name = new.table, readers = new.readers,
			reason = new.problem->>'reason', message = new.problem->>'message',
			relation = (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = new.schema::name AND c.relname = new.table::name)
		FROM json_to_recordset($1::json) AS new (key text, schema text, "table" text, readers text[], problem json)
		WHERE old.key = new.key`, string(encoded))
	return err
}
