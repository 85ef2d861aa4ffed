package thrift

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"hms-operator.io/hms-operator/internal/catalog"
	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// Names lists the selected tables.
func (c *Catalog) Names(ctx context.Context, selection *catalog.Selection) ([]catalog.Name, error) {
	databases, err := c.read(ctx, "get_databases", c.qualified("*"))
	if err != nil {
		return nil, err
	}
	if len(databases.Strings()) == 0 {
		return nil, fmt.Errorf("the metastore lists no database in the catalog %q: check the catalog's name", c.options.Catalog)
	}
	var names []catalog.Name
	for _, database := range databases.Strings() {
		if !selection.IncludesDatabase(database) {
			continue
		}
		tables, err := c.read(ctx, "get_all_tables", c.qualified(database))
		if err != nil {
			return nil, err
		}
		for _, table := range tables.Strings() {
			if name := (catalog.Name{Database: database, Table: table}); selection.Includes(name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// Definitions reads tables, and leaves out those that do not exist. Those that the server cannot
// load are in unreadable.
func (c *Catalog) Definitions(ctx context.Context, names []catalog.Name) (found []*catalog.Definition, unreadable map[catalog.Name]error, err error) {
	byDatabase := map[string][]string{}
	for _, name := range names {
		byDatabase[name.Database] = append(byDatabase[name.Database], name.Table)
	}
	unreadable = map[catalog.Name]error{}
	var mu sync.Mutex
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelBatches)
	for database, tables := range byDatabase {
		for batch := range slices.Chunk(tables, batchSize) {
			group.Go(func() error {
				raw, failed, err := c.rawTables(running, database, batch)
				mu.Lock()
				defer mu.Unlock()
				for _, table := range raw {
					// Hive reads a table's name and its database at two moments. One that is moved in
					// between comes under a mixed name, which may be another table's.
					if definition := decodeDefinition(table.Struct()); strings.EqualFold(definition.Database, database) {
						found = append(found, definition)
					}
				}
				maps.Copy(unreadable, failed)
				return err
			})
		}
	}
	if err = group.Wait(); err == nil && len(found) < len(names) {
		err = c.Ping(ctx) // a metastore can report a dead database as a missing object
	}
	return found, unreadable, err
}

func (c *Catalog) rawTables(ctx context.Context, database string, names []string) (tables []wire.Value, unreadable map[catalog.Name]error, err error) {
	result, err := c.read(ctx, "get_table_objects_by_name_req", c.tableRequest(database, wire.Strings(names)))
	if !isServerError(err) {
		return result.Struct().Get(1).List(), nil, err
	}
	unreadable = map[catalog.Name]error{}
	for _, table := range names {
		name := catalog.Name{Database: database, Table: table}
		switch raw, err := c.rawTable(ctx, name); {
		case err == nil:
			tables = append(tables, raw.Value())
		case isServerError(err) && c.Ping(ctx) == nil:
			unreadable[name] = err
		case !errors.Is(err, catalog.ErrNoSuchTable):
			return nil, nil, err
		}
	}
	return tables, unreadable, nil
}

func decodeDefinition(raw wire.Struct) *catalog.Definition {
	// More field ids in hive_metastore.thrift.
	const (
		partitionKeys, kind, id  = 8, 12, 25
		inputFormat, serdeInfo   = 3, 7
		library, serdeParameters = 2, 3
	)
	storage := raw.Get(tableStorage).Struct()
	serde := storage.Get(serdeInfo).Struct()
	return &catalog.Definition{
		Database: raw.Get(tableDatabase).Text(), Table: raw.Get(tableName).Text(),
		ID: raw.Get(id).Int(), CreateTime: raw.Get(tableCreateTime).Int(), Type: raw.Get(kind).Text(),
		Location: storage.Get(storageLocation).Text(), InputFormat: storage.Get(inputFormat).Text(), Serde: serde.Get(library).Text(),
		Columns: decodeColumns(storage.Get(storageColumns)), PartitionKeys: decodeColumns(raw.Get(partitionKeys)),
		Parameters:      only(raw.Get(tableParameters), catalog.DefiningParameters),
		SerdeParameters: only(serde.Get(serdeParameters), catalog.DefiningSerdeParameters),
	}
}

func decodeColumns(list wire.Value) (columns []catalog.Column) {
	for _, item := range list.List() {
		fields := item.Struct()
		columns = append(columns, catalog.Column{Name: fields.Get(columnName).Text(), Type: fields.Get(columnType).Text(), Comment: fields.Get(columnComment).Text()})
	}
	return columns
}

func only(parameters wire.Value, keys []string) map[string]string {
	kept := parameters.StringMap()
	maps.DeleteFunc(kept, func(key, _ string) bool { return !slices.Contains(keys, key) })
	return kept
}
