package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"hms-operator.io/hms-operator/internal/metasync"
)

// query returns the rows of a statement that has one column.
func query[Row any](ctx context.Context, tx pgx.Tx, statement string, arguments ...any) ([]Row, error) {
	rows, _ := tx.Query(ctx, statement, arguments...) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowTo[Row])
}

func (p *plan) loadEntries(ctx context.Context, tx pgx.Tx, keys []string) error {
	rows, _ := tx.Query(ctx, `SELECT key, event, stream, schema_name, table_name, readers, reason, message FROM hms_operator.tables WHERE key = ANY($1::text[])`, keys)
	var row entry
	var key, event string
	_, err := pgx.ForEachRow(rows, []any{&key, &event, &row.stream, &row.at.Schema, &row.at.Table, &row.readers, &row.problem.Reason, &row.problem.Message}, func() (err error) {
		loaded := row
		if loaded.event, err = metasync.Decode([]byte(event)); err != nil {
			return fmt.Errorf("the event of %s in hms_operator.tables cannot be read: %w", key, err)
		}
		p.entries[key], row.readers = &loaded, nil
		return nil
	})
	return err
}

// A relation is ours only while both its identity and its name are the ones on record.
const relationsQuery = `
	SELECT json_build_object('schema', n.nspname, 'table', c.relname, 'owner', o.key, 'server', s.srvname,
		'comment', obj_description(c.oid, 'pg_class'),
		'options', (SELECT json_object_agg(option_name, option_value) FROM pg_options_to_table(f.ftoptions)),
		'columns', (
			SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'comment', col_description(attrelid, attnum)) ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = f.ftrelid AND attnum > 0 AND NOT attisdropped))
	FROM unnest($1::text[], $2::text[]) AS wanted (schema_name, table_name)
	JOIN pg_namespace n ON n.nspname = wanted.schema_name::name
	JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.table_name::name
	LEFT JOIN pg_foreign_table f ON f.ftrelid = c.oid
	LEFT JOIN pg_foreign_server s ON s.oid = f.ftserver
	LEFT JOIN hms_operator.tables o ON o.schema_name = wanted.schema_name AND o.table_name = wanted.table_name AND o.relation = f.ftrelid`

const schemasQuery = `
	SELECT json_build_object('name', wanted, 'exists', n.oid IS NOT NULL,
		'mayCreate', COALESCE(has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE'), has_database_privilege(current_database(), 'CREATE')),
		'mayGrant', COALESCE(has_schema_privilege(n.oid, 'USAGE WITH GRANT OPTION'), true),
		'shutOut', ARRAY(SELECT reader FROM unnest($2::text[]) reader WHERE has_schema_privilege(reader::name, n.oid, 'USAGE') IS NOT TRUE),
		'fix', CASE WHEN n.oid IS NULL THEN format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user)
			ELSE format('GRANT USAGE, CREATE ON SCHEMA %I TO %I;', wanted, current_user) END)
	FROM unnest($1::text[]) wanted LEFT JOIN pg_namespace n ON n.nspname = wanted::name`

// load reads all that settling these entries can depend on, in a few round trips however many they are.
func (p *plan) load(ctx context.Context, tx pgx.Tx, keys []string) error {
	p.entries, p.relations, p.schemas = map[string]*entry{}, map[name]*relation{}, map[string]*schema{}
	if err := p.loadEntries(ctx, tx, keys); err != nil {
		return err
	}
	names, granted := map[name]bool{}, map[string]bool{}
	for _, e := range p.entries {
		if names[e.at] = true; checkTable(e.event.Table) == nil {
			names[targetName(e.event.Table)] = true
		}
		for _, role := range e.readers {
			granted[role] = true
		}
	}
	delete(names, name{})
	var schemaNames, tableNames []string
	for name := range names {
		schemaNames, tableNames = append(schemaNames, name.Schema), append(tableNames, name.Table)
	}
	relations, err := query[*relation](ctx, tx, relationsQuery, schemaNames, tableNames)
	if err != nil {
		return err
	}
	var holders []string
	for _, found := range relations {
		if p.relations[found.name] = found; found.Owner != "" && p.entries[found.Owner] == nil {
			holders = append(holders, found.Owner)
		}
	}
	if len(holders) > 0 {
		if err := p.loadEntries(ctx, tx, holders); err != nil {
			return err
		}
		for _, key := range holders {
			for _, role := range p.entries[key].readers {
				granted[role] = true
			}
		}
	}
	if len(granted) > 0 {
		if p.roles, err = existingRoles(ctx, tx, slices.Collect(maps.Keys(granted))); err != nil {
			return err
		}
	}
	schemas, err := query[*schema](ctx, tx, schemasQuery, slices.Compact(slices.Sorted(slices.Values(schemaNames))), p.mapping.Readers)
	for _, found := range schemas {
		p.schemas[found.Name] = found
	}
	return err
}

// existingRoles counts public, which GRANT takes for everyone, as a role.
func existingRoles(ctx context.Context, tx pgx.Tx, roles []string) ([]string, error) {
	return query[string](ctx, tx, `SELECT wanted FROM unnest($1::text[]) wanted WHERE wanted = 'public' OR wanted::name IN (SELECT rolname FROM pg_roles) ORDER BY 1`, roles)
}
