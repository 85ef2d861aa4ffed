package repair

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/store"
)

// memoryStore lets a test make thousands of histories a second. The real stores are in test/lake.
type memoryStore struct {
	mutex    sync.Mutex
	files    map[string][]byte
	requests int
	listed   int
}

func (m *memoryStore) Read(_ context.Context, location string, parse func(io.Reader) error) error {
	m.mutex.Lock()
	content, found := m.files[location]
	m.requests++
	m.mutex.Unlock()
	if !found {
		return store.ErrNotFound
	}
	return parse(bytes.NewReader(content))
}

func (m *memoryStore) Size(ctx context.Context, location string) (size int64, err error) {
	return size, m.Read(ctx, location, func(content io.Reader) (err error) {
		size, err = io.Copy(io.Discard, content)
		return err
	})
}

func (m *memoryStore) Folder(folder string) store.Lister {
	return func(_ context.Context, prefix string, limit int) ([]string, error) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		var names []string
		start := folder + "/" + prefix
		for location := range m.files {
			if strings.HasPrefix(location, start) {
				names = append(names, location[len(folder)+1:])
			}
		}
		slices.Sort(names)
		names = names[:min(len(names), limit)]
		m.requests, m.listed = m.requests+1, m.listed+len(names)
		return names, nil
	}
}

func (*memoryStore) RestoreCommand(context.Context, string) (string, error) { return "", nil }

// memoryCatalog holds one table.
type memoryCatalog struct {
	table  catalog.Table
	writes int
	// failure, if set, is the error of each swap, which applies all the same if appliesAnyway.
	failure       error
	appliesAnyway bool
}

func (m *memoryCatalog) Scan(_ context.Context, selection *catalog.Selection, visit func(catalog.Entry)) error {
	if selection.Includes(m.table.Name) {
		visit(m.table.Entry())
	}
	return nil
}

func (m *memoryCatalog) Table(context.Context, catalog.Name) (*catalog.Table, error) {
	table := m.table
	table.Parameters = maps.Clone(table.Parameters)
	return &table, nil
}

func (m *memoryCatalog) Swap(ctx context.Context, swap catalog.Swap) (catalog.Swapped, error) {
	if err := swap.Confirm(ctx); err != nil {
		return catalog.Swapped{}, err
	}
	change := swap.Edit(&m.table)
	if m.failure == nil || m.appliesAnyway {
		m.table.Parameters = change.Apply(m.table.Parameters)
		m.writes++
	}
	return catalog.Swapped{}, m.failure
}

func (*memoryCatalog) ReleaseOrphanedLocks(context.Context) ([]catalog.Lock, error) { return nil, nil }
func (*memoryCatalog) Close() error                                                 { return nil }

var emptyManifestList = func() []byte {
	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, avro.MustParse(`{"type": "record", "name": "manifest_file", "fields": [{"name": "manifest_path", "type": "string"}]}`))
	if err != nil || writer.Close() != nil {
		panic(err)
	}
	return content.Bytes()
}()

const folder = "s3a://lake/t/metadata"

// commit is the truth about one metadata file.
type commit struct {
	location, list string
	uuid           string
	version        int64
	written        time.Time
	parent         *commit
	log            []*commit
	committed      bool
	size           int
}

func (c *commit) descendsFrom(ancestor *commit) bool {
	for ; c != nil; c = c.parent {
		if c == ancestor {
			return true
		}
	}
	return false
}

// world is one table's folder and catalog entry, with their true history.
type world struct {
	store   memoryStore
	catalog memoryCatalog
	clock   time.Time
	all     map[string]*commit
	head    *commit

	logLength int
	prunes    bool
	// keepsUUID is true of Java's writer and false of pyiceberg.
	keepsUUID bool
}

func newWorld(firstVersion int64) *world {
	w := &world{store: memoryStore{files: map[string][]byte{}}, all: map[string]*commit{}, clock: time.Unix(1_700_000_000, 0), logLength: 100}
	w.create(firstVersion)
	return w
}

// create drops the table, keeping its files, and makes another in the same folder.
func (w *world) create(version int64) {
	w.clock = w.clock.Add(2 * clockSkew)
	w.catalog.table = catalog.Table{
		Name: catalog.Name{Database: "db", Table: "t"}, Created: w.clock, Parameters: map[string]string{catalog.TypeKey: "ICEBERG"},
	}
	w.point(w.write(&commit{uuid: fmt.Sprint("table-", len(w.all)), version: version}))
}

func (w *world) write(c *commit) *commit {
	w.clock = w.clock.Add(time.Second)
	// Multiplying scatters the names, as UUIDs do.
	c.location = fmt.Sprintf("%s/%05d-%08x.metadata.json", folder, c.version, uint32(len(w.all))*2654435761)
	c.list, c.written = fmt.Sprintf("%s/snap-%d.avro", folder, len(w.all)), w.clock
	var log []string
	for _, entry := range c.log {
		log = append(log, fmt.Sprintf(`{"metadata-file": %q, "timestamp-ms": %d}`, entry.location, entry.written.UnixMilli()))
	}
	w.all[c.location], w.store.files[c.list] = c, emptyManifestList
	w.store.files[c.location] = fmt.Appendf(nil, `{"format-version": 2, "table-uuid": %q, "location": "s3a://lake/t", "last-column-id": 0,
		"last-updated-ms": %d, "current-schema-id": 0, "schemas": [{"schema-id": 0, "type": "struct", "fields": []}], "current-snapshot-id": 1,
		"snapshots": [{"snapshot-id": 1, "timestamp-ms": %[2]d, "manifest-list": %q}], "metadata-log": [%s]}`,
		c.uuid, c.written.UnixMilli(), c.list, strings.Join(log, ","))
	c.size = len(w.store.files[c.location])
	return c
}

// build writes a file on top of another, as a writer does before it tries to commit.
func (w *world) build(parent *commit) *commit {
	log := append(slices.Clone(parent.log), parent)
	return w.write(&commit{uuid: parent.uuid, version: parent.version + 1, parent: parent, log: log[max(len(log)-w.logLength, 0):]})
}

func (w *world) point(c *commit) {
	w.head, c.committed = c, true
	change := catalog.Change{Parameters: map[string]string{catalog.PointerKey: c.location, catalog.PreviousKey: ""}}
	if c.parent != nil {
		change.Parameters[catalog.PreviousKey] = c.parent.location
	}
	if w.keepsUUID {
		change.Parameters["uuid"] = c.uuid
	}
	w.catalog.table.Parameters = change.Apply(w.catalog.table.Parameters)
}

func (w *world) commit(times int) {
	for range times {
		before := w.head
		w.point(w.build(before))
		if w.prunes && len(before.log) == w.logLength {
			delete(w.store.files, before.log[0].location)
		}
	}
}

func (w *world) readable(c *commit) bool { return len(w.store.files[c.location]) == c.size }
func (w *world) verifies(c *commit) bool { return w.readable(c) && w.store.files[c.list] != nil }

func (w *world) repair(options Options) *Report {
	w.clock = w.clock.Add(time.Second)
	options.Now, options.Concurrency = func() time.Time { return w.clock }, 1
	selection, _ := catalog.Select("db.t")
	report, err := Run(context.Background(), Catalogs{&w.catalog, &w.catalog}, &w.store, selection, options)
	if err != nil {
		panic(err)
	}
	if w.head = w.all[w.catalog.table.Pointer()]; w.head != nil {
		w.head.committed = true
	}
	return report
}
