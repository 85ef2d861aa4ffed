//go:build bench

package main

import (
	"fmt"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

// lake is the servers that every measurement shares.
type lake struct {
	objects   fixture.Objects
	database  *rig.Database
	metastore *rig.Metastore
	gateway   *rig.Gateway
	client    *rig.Client

	// The model is a real table of three commits. The catalog is made of copies of it.
	previous, current modelFile
	names             []string
}

type modelFile struct {
	name    string
	content []byte
}

const (
	database    = "bench"
	model       = "model.model"
	brokenEvery = 100
	// firstID keeps our rows clear of those that the metastore numbers.
	firstID = 1_000_000
)

func startLake(servers *rig.Rig) *lake {
	l := &lake{objects: fixture.Objects{S3: fixture.Must(servers.S3(rig.S3Options{}))}}
	l.database = fixture.Must(fixture.Must(servers.Database(rig.MySQL, rig.DatabaseOptions{})).Create("hive", "hive", "hive"))
	l.metastore = fixture.Must(servers.Metastore(rig.MetastoreOptions{Database: l.database, S3: l.objects.S3, Stock: true}))
	l.gateway = fixture.Must(servers.Gateway(l.metastore.Addr))
	l.client = fixture.Must(servers.PyIceberg(l.gateway.URI, l.objects.S3, nil))

	fixture.Check(l.client.CreateTable(model, rig.TableOptions{}))
	for id := range int64(3) {
		fixture.Check(l.client.Append(model, id))
		location := fixture.Must(l.client.MetadataLocation(model))
		l.previous, l.current = l.current, modelFile{path.Base(location), l.objects.Read(location)}
	}
	fixture.Check(l.client.CreateTable(database+".unused", rig.TableOptions{}))
	fixture.Check(l.client.DropTable(database + ".unused"))
	return l
}

// growTo adds tables, each with a metadata file of its own. One in a hundred has lost it.
func (l *lake) growTo(count int) {
	const batch = 5000
	for first := len(l.names); first < count; first += batch {
		last := min(first+batch, count)
		l.copyRows(first, last)
		inParallel(first, last, func(i int) {
			file := l.current
			if i%brokenEvery == 0 {
				file = l.previous
			}
			l.objects.Write(fmt.Sprintf("s3a://iceberg/bench.db/t%d/metadata/%s", i, file.name), file.content)
		})
		for i := first; i < last; i++ {
			l.names = append(l.names, fmt.Sprintf("%s.t%d", database, i))
		}
	}
	fixture.Must(l.database.DB.Exec("ANALYZE TABLE TBLS, TABLE_PARAMS, SDS, COLUMNS_V2"))
}

// copyRows copies the model in the database, since the metastore would take an hour to.
func (l *lake) copyRows(first, last int) {
	numbers := make([]string, 0, last-first)
	for i := first; i < last; i++ {
		numbers = append(numbers, fmt.Sprintf("ROW(%d, %d)", i, firstID+i))
	}
	copies := fmt.Sprintf(`FROM (VALUES %s) AS c (n, id) JOIN TBLS t ON t.TBL_NAME = 'model' JOIN SDS s ON s.SD_ID = t.SD_ID`, strings.Join(numbers, ","))
	const moved = `REPLACE(%s, 'model.db/model', CONCAT('bench.db/t', c.n))`
	for _, statement := range []string{
		`INSERT INTO CDS (CD_ID) SELECT c.id ` + copies,
		`INSERT INTO COLUMNS_V2 (CD_ID, COLUMN_NAME, TYPE_NAME, INTEGER_IDX) SELECT c.id, v.COLUMN_NAME, v.TYPE_NAME, v.INTEGER_IDX ` + copies +
			` JOIN COLUMNS_V2 v ON v.CD_ID = s.CD_ID`,
		`INSERT INTO SERDES (SERDE_ID, SLIB) SELECT c.id, d.SLIB ` + copies + ` JOIN SERDES d ON d.SERDE_ID = s.SERDE_ID`,
		`INSERT INTO SDS (SD_ID, CD_ID, SERDE_ID, INPUT_FORMAT, OUTPUT_FORMAT, IS_COMPRESSED, IS_STOREDASSUBDIRECTORIES, NUM_BUCKETS, LOCATION)
			SELECT c.id, c.id, c.id, s.INPUT_FORMAT, s.OUTPUT_FORMAT, 0, 0, 0, ` + fmt.Sprintf(moved, "s.LOCATION") + copies,
		`INSERT INTO TBLS (TBL_ID, SD_ID, DB_ID, TBL_NAME, TBL_TYPE, CREATE_TIME, LAST_ACCESS_TIME, OWNER, OWNER_TYPE, RETENTION)
			SELECT c.id, c.id, b.DB_ID, CONCAT('t', c.n), t.TBL_TYPE, t.CREATE_TIME, 0, t.OWNER, t.OWNER_TYPE, 0 ` + copies + ` JOIN DBS b ON b.NAME = 'bench'`,
		`INSERT INTO TABLE_PARAMS (TBL_ID, PARAM_KEY, PARAM_VALUE) SELECT c.id, p.PARAM_KEY, ` + fmt.Sprintf(moved, "p.PARAM_VALUE") + copies +
			` JOIN TABLE_PARAMS p ON p.TBL_ID = t.TBL_ID`,
	} {
		fixture.Must(l.database.DB.Exec(statement))
	}
}

// brokenTable makes a table with so many metadata files, whose newest is lost. All but the last few
// are empty, since only their names can matter.
func (l *lake) brokenTable(name string, files int) {
	const realCommits = 3
	fixture.Check(l.client.CreateTable(name, rig.TableOptions{}))
	l.objects.Renumber(l.client, name, files-realCommits)
	for id := range int64(realCommits) {
		fixture.Check(l.client.Append(name, id))
	}
	newest := fixture.Must(l.client.MetadataLocation(name))
	inParallel(0, files-realCommits, func(version int) { l.objects.Write(fixture.Sibling(newest, version), nil) })
	l.objects.Delete(newest)
}

func inParallel(first, last int, work func(int)) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := first; i < last; i++ {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	fixture.Check(group.Wait())
}
