package sql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/database"
)

// BucketSize is how many table ids share a fingerprint.
const BucketSize = 32

// Bucket returns the first id of those that share a fingerprint with this one.
func Bucket(id int64) int64 { return id - id%BucketSize }

// Moment is the catalog as it was at one instant.
type Moment struct {
	catalog *Catalog
	tx      *sql.Tx
}

// AtOneMoment runs read in a transaction that takes no lock.
func (c *Catalog) AtOneMoment(ctx context.Context, read func(context.Context, Moment) error) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	tx, err := c.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err == nil {
		defer tx.Rollback() //nolint:errcheck // it wrote nothing
		if c.db.Config.Engine == database.Postgres {
			// Compiling the fingerprint's query would take longer than running it.
			_, err = tx.ExecContext(ctx, `SELECT set_config(name, 'off', true) FROM pg_settings WHERE name = 'jit'`)
		}
	}
	if err == nil {
		err = read(ctx, Moment{c, tx})
	}
	if err != nil {
		return c.db.Explain(err)
	}
	return nil
}

const withStorage = `"TBLS" t LEFT JOIN "SDS" s ON s."SD_ID" = t."SD_ID"`

func keyIn(keys []string) string { return `p."PARAM_KEY" IN ('` + strings.Join(keys, "', '") + `')` }

// Fingerprints returns a number for each bucket, which changes when a definition in it does. It
// need not read the columns, since Hive gives a table a new CD_ID when they change.
func (m Moment) Fingerprints(ctx context.Context) (map[int64]int64, error) {
	// CRC32 alone is linear, so that two tables that swap names could leave the sum as it was.
	hash := "CRC32(CRC32(CONCAT_WS('|', %s)))"
	if m.catalog.db.Config.Engine == database.Postgres {
		hash = "hashtext(concat_ws('|', %s))"
	}
	var parts []string
	for _, part := range []struct{ id, columns, from string }{
		{
			`t."TBL_ID"`, `t."DB_ID", t."TBL_NAME", t."CREATE_TIME", t."TBL_TYPE", s."CD_ID", s."LOCATION", s."INPUT_FORMAT", e."SLIB"`,
			withStorage + ` LEFT JOIN "SERDES" e ON e."SERDE_ID" = s."SERDE_ID"`,
		},
		{`p."TBL_ID"`, `p."PARAM_KEY", p."PARAM_VALUE"`, `"TABLE_PARAMS" p WHERE ` + keyIn(catalog.DefiningParameters)},
		{`k."TBL_ID"`, `k."INTEGER_IDX", k."PKEY_NAME", k."PKEY_TYPE", k."PKEY_COMMENT"`, `"PARTITION_KEYS" k`},
		{
			`t."TBL_ID"`, `p."PARAM_KEY", p."PARAM_VALUE"`,
			withStorage + ` JOIN "SERDE_PARAMS" p ON p."SERDE_ID" = s."SERDE_ID" WHERE ` + keyIn(catalog.DefiningSerdeParameters),
		},
	} {
		parts = append(parts, fmt.Sprintf(`SELECT %[1]s - %[1]s %% %d, SUM(%s) FROM %s GROUP BY 1`,
			part.id, BucketSize, fmt.Sprintf(hash, part.id+", "+part.columns), part.from))
	}
	fingerprints := map[int64]int64{}
	var bucket, sum int64
	return fingerprints, database.Each(ctx, m.tx, m.catalog.db.SQL(strings.Join(parts, " UNION ALL ")), nil,
		[]any{&bucket, &sum}, func() { fingerprints[bucket] += sum })
}

// All reads every table of the catalog.
func (m Moment) All(ctx context.Context) ([]*catalog.Definition, error) {
	var databases int
	in := m.catalog.inCatalog
	if err := m.tx.QueryRowContext(ctx, m.catalog.db.SQL(`SELECT COUNT(*) FROM "DBS" d WHERE `+in.text), in.arguments...).Scan(&databases); err != nil {
		return nil, err
	}
	if databases == 0 {
		return nil, fmt.Errorf("it holds no Hive database in the catalog %q: check the catalog's name", m.catalog.options.Catalog)
	}
	return m.definitions(ctx, "1 = 1")
}

// Tables reads the tables that have one of these ids or names.
func (m Moment) Tables(ctx context.Context, ids []int64, names []catalog.Name) ([]*catalog.Definition, error) {
	var id int64
	for _, name := range names {
		in := m.catalog.inCatalog
		if err := database.Each(ctx, m.tx,
			m.catalog.db.SQL(`SELECT t."TBL_ID" FROM "TBLS" t JOIN "DBS" d ON d."DB_ID" = t."DB_ID" WHERE t."TBL_NAME" = ? AND d."NAME" = ? AND `+in.text),
			append([]any{name.Table, name.Database}, in.arguments...), []any{&id}, func() { ids = append(ids, id) }); err != nil {
			return nil, err
		}
	}
	var found []*catalog.Definition
	for page := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), pageSize) {
		list := make([]string, len(page))
		for i, id := range page {
			list[i] = strconv.FormatInt(id, 10)
		}
		tables, err := m.definitions(ctx, `t."TBL_ID" IN (`+strings.Join(list, ",")+`)`)
		if err != nil {
			return nil, err
		}
		found = append(found, tables...)
	}
	return found, nil
}

func (m Moment) definitions(ctx context.Context, filter string) ([]*catalog.Definition, error) {
	var found []*catalog.Definition
	byID := map[int64]*catalog.Definition{}
	var row catalog.Definition
	err := database.Each(ctx, m.tx, m.catalog.db.SQL(`
		SELECT t."TBL_ID", d."NAME", t."TBL_NAME", t."CREATE_TIME", COALESCE(t."TBL_TYPE", ''),
			COALESCE(s."LOCATION", ''), COALESCE(s."INPUT_FORMAT", ''), COALESCE(e."SLIB", '')
		FROM `+withStorage+` JOIN "DBS" d ON d."DB_ID" = t."DB_ID" LEFT JOIN "SERDES" e ON e."SERDE_ID" = s."SERDE_ID"
		WHERE `+filter+` AND `+m.catalog.inCatalog.text), m.catalog.inCatalog.arguments,
		[]any{&row.ID, &row.Database, &row.Table, &row.CreateTime, &row.Type, &row.Location, &row.InputFormat, &row.Serde},
		func() {
			table := row
			table.Parameters, table.SerdeParameters = map[string]string{}, map[string]string{}
			found, byID[table.ID] = append(found, &table), &table
		})

	// Each part is read as a column: a parameter has its key in Name and its value in Type.
	const parameter = `p."PARAM_KEY", COALESCE(p."PARAM_VALUE", ''), '', 0 FROM `
	for _, part := range []struct {
		query string
		add   func(*catalog.Definition, catalog.Column)
	}{
		{
			`c."COLUMN_NAME", COALESCE(c."TYPE_NAME", ''), COALESCE(c."COMMENT", ''), c."INTEGER_IDX" FROM ` + withStorage + ` JOIN "COLUMNS_V2" c ON c."CD_ID" = s."CD_ID" WHERE `,
			func(table *catalog.Definition, column catalog.Column) { table.Columns = append(table.Columns, column) },
		},
		{
			`k."PKEY_NAME", k."PKEY_TYPE", COALESCE(k."PKEY_COMMENT", ''), k."INTEGER_IDX" FROM "TBLS" t JOIN "PARTITION_KEYS" k ON k."TBL_ID" = t."TBL_ID" WHERE `,
			func(table *catalog.Definition, key catalog.Column) {
				table.PartitionKeys = append(table.PartitionKeys, key)
			},
		},
		{
			parameter + `"TBLS" t JOIN "TABLE_PARAMS" p ON p."TBL_ID" = t."TBL_ID" WHERE ` + keyIn(catalog.DefiningParameters) + ` AND `,
			func(table *catalog.Definition, entry catalog.Column) { table.Parameters[entry.Name] = entry.Type },
		},
		{
			parameter + withStorage + ` JOIN "SERDE_PARAMS" p ON p."SERDE_ID" = s."SERDE_ID" WHERE ` + keyIn(catalog.DefiningSerdeParameters) + ` AND `,
			func(table *catalog.Definition, entry catalog.Column) { table.SerdeParameters[entry.Name] = entry.Type },
		},
	} {
		if err != nil || len(found) == 0 {
			break
		}
		// The order is made here, since a server would sort these wide rows on disk.
		type placed struct {
			catalog.Column
			id, place int64
		}
		var next placed
		var rows []placed
		err = database.Each(ctx, m.tx, m.catalog.db.SQL(`SELECT t."TBL_ID", `+part.query+filter), nil,
			[]any{&next.id, &next.Name, &next.Type, &next.Comment, &next.place}, func() { rows = append(rows, next) })
		slices.SortFunc(rows, func(a, b placed) int { return int(a.place - b.place) })
		for _, row := range rows {
			if table := byID[row.id]; table != nil {
				part.add(table, row.Column)
			}
		}
	}
	return found, err
}
