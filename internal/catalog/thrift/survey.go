package thrift

import (
	"context"
	"strconv"
	"strings"
	"time"

	"hms-operator.io/hms-operator/internal/catalog"
	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// Field ids in hive_metastore.thrift.
const (
	tablePartitionKeys  = 8
	partitionValues     = 1
	partitionStorage    = 6
	partitionParameters = 7
	databaseLocation    = 3
)

// Folder is what the metastore knows of the files of a table or a partition.
type Folder struct {
	Location string
	Changed  time.Time
	// Empty means that its statistics count no file.
	Empty bool
}

// Survey is as much of a table as the doctor needs.
type Survey struct {
	catalog.Entry
	Folder
	Partitioned bool
	// Foreign means that a storage handler keeps the rows elsewhere, as in HBase or Kafka.
	Foreign bool
}

// Partition is as much of a partition as the doctor needs.
type Partition struct {
	Table  catalog.Name
	Values string
	Folder
}

func folderOf(location string, parameters map[string]string) Folder {
	seconds, _ := strconv.ParseInt(parameters["transient_lastDdlTime"], 10, 64)
	return Folder{Location: location, Changed: time.Unix(seconds, 0), Empty: parameters["numFiles"] == "0"}
}

// TableNames lists the selected tables, by database. With an error it returns those that it has.
func (c *Catalog) TableNames(ctx context.Context, selection *catalog.Selection) (names [][]catalog.Name, err error) {
	databases, err := c.read(ctx, "get_databases", c.qualified("*"))
	for _, database := range databases.Strings() {
		if !selection.IncludesDatabase(database) {
			continue
		}
		tables, err := c.read(ctx, "get_all_tables", c.qualified(database))
		if err != nil {
			return names, err
		}
		var selected []catalog.Name
		for _, table := range tables.Strings() {
			if name := (catalog.Name{Database: database, Table: table}); selection.Includes(name) {
				selected = append(selected, name)
			}
		}
		names = append(names, selected)
	}
	return names, err
}

// Survey reads some tables of one database.
func (c *Catalog) Survey(ctx context.Context, names []catalog.Name) (tables []Survey, err error) {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = name.Table
	}
	result, err := c.read(ctx, "get_table_objects_by_name_req", c.tableRequest(names[0].Database, wire.Strings(plain)))
	for _, raw := range result.Struct().Get(1).List() {
		table := decodeTable(raw.Struct())
		entry := table.Entry()
		tables = append(tables, Survey{
			Entry: entry, Folder: folderOf(table.Location, table.Parameters),
			Partitioned: len(raw.Struct().Get(tablePartitionKeys).List()) > 0,
			Foreign:     entry.Kind == 0 && table.Parameters["storage_handler"] != "",
		})
	}
	return tables, err
}

// DatabaseLocation returns where a database keeps its tables.
func (c *Catalog) DatabaseLocation(ctx context.Context, database string) (string, error) {
	result, err := c.read(ctx, "get_database", c.qualified(database))
	return result.Struct().Get(databaseLocation).Text(), err
}

// CountPartitions counts without listing.
func (c *Catalog) CountPartitions(ctx context.Context, table catalog.Name) (int, error) {
	result, err := c.read(ctx, "get_num_partitions_by_filter", c.qualified(table.Database), wire.String(table.Table), wire.String(""))
	return int(result.Int()), err
}

// PartitionNames lists all of a table's partitions.
func (c *Catalog) PartitionNames(ctx context.Context, table catalog.Name) ([]string, error) {
	result, err := c.read(ctx, "get_partition_names", c.qualified(table.Database), wire.String(table.Table))
	return result.Strings(), err
}

// Partitions reads partitions by their names.
func (c *Catalog) Partitions(ctx context.Context, table catalog.Name, names []string) (partitions []Partition, err error) {
	result, err := c.read(ctx, "get_partitions_by_names", c.qualified(table.Database), wire.String(table.Table), wire.Strings(names))
	for _, item := range result.List() {
		raw := item.Struct()
		partitions = append(partitions, Partition{
			Table: table, Values: strings.Join(raw.Get(partitionValues).Strings(), ", "),
			Folder: folderOf(raw.Get(partitionStorage).Struct().Get(storageLocation).Text(), raw.Get(partitionParameters).StringMap()),
		})
	}
	return partitions, err
}

// Locks returns every lock.
func (c *Catalog) Locks(ctx context.Context) ([]catalog.Lock, error) { return c.locks(ctx, "") }

// LockExpiry returns the silence after which the server holds a lock to be dead.
func (c *Catalog) LockExpiry(ctx context.Context) time.Duration { return c.lockExpiry(ctx) }
