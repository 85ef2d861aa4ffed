//go:build bench

package main

import (
	"fmt"
	"log"
	"strings"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

// lake is a metastore whose tables t0, t1 and so on are copies of one that Hive made.
type lake struct {
	fixture.Hive
	metastore *rig.Metastore
	database  *rig.Database
}

// table has ten columns, and about as many parameters as Spark leaves.
func (l *lake) table(name string) fixture.HiveTable {
	table := fixture.HiveTable{
		Database: "bench", Name: name, Location: l.metastore.Warehouse + "/" + name, SerdeParameters: map[string]string{"serialization.format": "1"},
		Columns:    fixture.Columns("id bigint", "a int", "b string", "c string", "d double", "e decimal(12,2)", "f date", "g timestamp", "h boolean", "i string"),
		Parameters: map[string]string{},
	}
	for _, key := range []string{"numFiles", "numRows", "totalSize", "rawDataSize", "bucketing_version", "spark.sql.create.version"} {
		table.Parameters[key] = "2"
	}
	return table
}

func (b *bench) newLake(options rig.MetastoreOptions) *lake {
	log.Printf("making %d tables", *tables)
	options.Stock = true
	l := &lake{database: options.Database, metastore: fixture.Must(b.servers.Metastore(options))}
	l.Hive = fixture.NewHive(l.metastore.Addr)
	l.CreateDatabase("bench")
	l.Create(l.table("t0"))

	// The ids stay clear of those that the metastore hands out.
	var numbers []string
	for i := 1; i < *tables; i++ {
		numbers = append(numbers, fmt.Sprintf("ROW('t%d', %d)", i, 1_000_000+i))
	}
	each := ` FROM (VALUES ` + strings.Join(numbers, ",") + `) AS n (name, id), TBLS t JOIN SDS s USING (SD_ID) `
	const ofModel = ` WHERE t.TBL_NAME = 't0'`
	for _, insert := range [][2]string{
		{`CDS (CD_ID) SELECT n.id`, ``},
		{`COLUMNS_V2 (CD_ID, COLUMN_NAME, TYPE_NAME, INTEGER_IDX) SELECT n.id, COLUMN_NAME, TYPE_NAME, INTEGER_IDX`, `JOIN COLUMNS_V2 USING (CD_ID)`},
		{`SERDES (SERDE_ID, SLIB) SELECT n.id, SLIB`, `JOIN SERDES USING (SERDE_ID)`},
		{`SERDE_PARAMS (SERDE_ID, PARAM_KEY, PARAM_VALUE) SELECT n.id, PARAM_KEY, PARAM_VALUE`, `JOIN SERDE_PARAMS USING (SERDE_ID)`},
		{`SDS (SD_ID, CD_ID, SERDE_ID, LOCATION, INPUT_FORMAT, OUTPUT_FORMAT, IS_COMPRESSED, IS_STOREDASSUBDIRECTORIES, NUM_BUCKETS)
			SELECT n.id, n.id, n.id, REPLACE(LOCATION, '/t0', CONCAT('/', n.name)), INPUT_FORMAT, OUTPUT_FORMAT, 0, 0, -1`, ``},
		{`TBLS (TBL_ID, SD_ID, TBL_NAME, DB_ID, TBL_TYPE, CREATE_TIME, OWNER, OWNER_TYPE, LAST_ACCESS_TIME, RETENTION)
			SELECT n.id, n.id, n.name, DB_ID, TBL_TYPE, CREATE_TIME, OWNER, OWNER_TYPE, 0, 0`, ``},
		{`TABLE_PARAMS (TBL_ID, PARAM_KEY, PARAM_VALUE) SELECT n.id, PARAM_KEY, PARAM_VALUE`, `JOIN TABLE_PARAMS USING (TBL_ID)`},
	} {
		fixture.Must(l.database.DB.Exec("INSERT INTO " + insert[0] + each + insert[1] + ofModel))
	}
	fixture.Must(l.database.DB.Exec("ANALYZE TABLE TBLS, TABLE_PARAMS, SDS, SERDES, SERDE_PARAMS, COLUMNS_V2"))
	return l
}
