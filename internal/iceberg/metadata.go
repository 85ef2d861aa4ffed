package iceberg

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind tells tables from views.
type Kind int

// The kinds.
const (
	Table Kind = iota + 1
	View
)

// Metadata is what a repair needs of a metadata.json, whatever that file's size.
type Metadata struct {
	Kind          Kind
	FormatVersion int
	// UUID can be empty in format version 1.
	UUID string
	// Location is the table's folder.
	Location string
	// UpdatedMs is when the file was written, by its writer's clock.
	UpdatedMs int64
	// Log holds the files that this one was built on, oldest first. Views keep none.
	Log       []LogEntry
	Encrypted bool

	SnapshotCount int
	// Partial means that the file was too large to keep the fields below in one pass.
	// Parsing it again, with this Metadata as the hint, fills them in.
	Partial bool

	// Heads are the snapshots that branches point at, newest first.
	Heads []Snapshot
	// Current is nil in a table that was never written to.
	Current *Snapshot
	// Schema, PartitionSpec and SortOrder are those in force, as JSON. The last two are nil for a
	// table that is unpartitioned or unsorted.
	Schema, PartitionSpec, SortOrder jsontext.Value
	// SQL is a view's query.
	SQL string

	ids selection
}

// LogEntry is one earlier metadata file.
type LogEntry struct {
	Location  string `json:"metadata-file"`
	UpdatedMs int64  `json:"timestamp-ms"`
}

// Snapshot is one state of a table's rows.
type Snapshot struct {
	ID           int64          `json:"snapshot-id"`
	TimestampMs  int64          `json:"timestamp-ms"`
	ManifestList string         `json:"manifest-list"`
	Manifests    []string       `json:"manifests"`
	KeyID        string         `json:"key-id"`
	Summary      jsontext.Value `json:"summary"`
}

// selection says which of a file's snapshots and schemas are in force.
type selection struct {
	heads  []int64
	schema int64
}

// document holds a file's members as they are met, in whatever order its writer chose.
type document struct {
	present map[string]bool

	formatVersion     int
	uuid, location    string
	updatedMs         int64
	log               []LogEntry
	encrypted         bool
	currentSchemaID   int64
	defaultSpecID     int64
	defaultOrderID    int64
	currentSnapshotID *int64
	currentVersionID  int64
	refs              map[string]ref

	snapshotIDs []int64
	snapshots   map[int64]Snapshot
	// schemas has every id, and a nil value where the schema was not kept.
	schemas       map[int64]jsontext.Value
	legacySchema  jsontext.Value
	specs, orders map[int64]jsontext.Value
	versions      map[int64]viewVersion
}

type ref struct {
	SnapshotID int64  `json:"snapshot-id"`
	Type       string `json:"type"`
}

type viewVersion struct {
	ID              int64 `json:"version-id"`
	SchemaID        int64 `json:"schema-id"`
	TimestampMs     int64 `json:"timestamp-ms"`
	Representations []struct {
		SQL     string `json:"sql"`
		Dialect string `json:"dialect"`
	} `json:"representations"`
}

// require lists only members whose absence stops every reader: a file that some engine still
// loads holds commits that a rollback would throw away.
func (d *document) require(members ...string) error {
	for _, member := range members {
		if !d.present[member] {
			return errorOf(ErrInvalid, "it has no %q", member)
		}
	}
	return nil
}

func (d *document) table() (*Metadata, error) {
	if err := d.require("format-version", "location", "last-column-id"); err != nil {
		return nil, err
	}
	metadata := &Metadata{
		Kind: Table, FormatVersion: d.formatVersion, UUID: d.uuid, Location: d.location, UpdatedMs: d.updatedMs, Log: d.log,
		Encrypted: d.encrypted, SnapshotCount: len(d.snapshotIDs),
		PartitionSpec: d.specs[d.defaultSpecID], SortOrder: d.orders[d.defaultOrderID],
	}
	if !d.present["schemas"] && d.legacySchema != nil {
		metadata.Schema = d.legacySchema
	} else if err := d.selectSchema(metadata, d.currentSchemaID); err != nil {
		return nil, err
	}
	if _, listed := d.specs[d.defaultSpecID]; len(d.specs) > 0 && !listed {
		return nil, errorOf(ErrInvalid, "its default-spec-id %d is not among its partition specs", d.defaultSpecID)
	}
	return metadata, d.selectHeads(metadata)
}

func (d *document) selectSchema(metadata *Metadata, id int64) error {
	schema, listed := d.schemas[id]
	if !listed {
		return errorOf(ErrInvalid, "its current schema %d is not among its schemas", id)
	}
	metadata.Schema, metadata.ids.schema, metadata.Partial = schema, id, schema == nil
	return nil
}

func (d *document) selectHeads(metadata *Metadata) error {
	heads := map[int64]bool{}
	hasCurrent := d.currentSnapshotID != nil && *d.currentSnapshotID != -1
	if hasCurrent {
		if !slices.Contains(d.snapshotIDs, *d.currentSnapshotID) {
			return errorOf(ErrInvalid, "its current snapshot %d is not among its snapshots", *d.currentSnapshotID)
		}
		heads[*d.currentSnapshotID] = true
	}
	slices.Sort(d.snapshotIDs)
	for name, ref := range d.refs {
		if _, listed := slices.BinarySearch(d.snapshotIDs, ref.SnapshotID); !listed {
			// Java refuses such a file, and pyiceberg reads it.
			return errorOf(ErrUnsupported, "its ref %q names snapshot %d, which it does not list; only some engines load that", name, ref.SnapshotID)
		}
		if ref.Type != "tag" {
			heads[ref.SnapshotID] = true
		}
	}
	metadata.ids.heads = slices.Sorted(maps.Keys(heads))
	for _, id := range metadata.ids.heads {
		snapshot, kept := d.snapshots[id]
		metadata.Partial = metadata.Partial || !kept
		metadata.Encrypted = metadata.Encrypted || snapshot.KeyID != ""
		metadata.Heads = append(metadata.Heads, snapshot)
		if hasCurrent && id == *d.currentSnapshotID {
			metadata.Current = &snapshot
		}
	}
	slices.SortStableFunc(metadata.Heads, func(a, b Snapshot) int { return cmp.Compare(b.TimestampMs, a.TimestampMs) })
	return nil
}

func (d *document) view() (*Metadata, error) {
	if err := d.require("format-version", "view-uuid", "location", "current-version-id"); err != nil {
		return nil, err
	}
	current, listed := d.versions[d.currentVersionID]
	if !listed {
		return nil, errorOf(ErrInvalid, "its current version %d is not among its versions", d.currentVersionID)
	}
	metadata := &Metadata{Kind: View, FormatVersion: d.formatVersion, UUID: d.uuid, Location: d.location}
	for _, version := range d.versions {
		metadata.UpdatedMs = max(metadata.UpdatedMs, version.TimestampMs)
	}
	// Iceberg's writers show the metastore the Hive dialect, or else the first.
	for _, representation := range current.Representations {
		if metadata.SQL == "" || representation.Dialect == "hive" {
			metadata.SQL = representation.SQL
		}
	}
	return metadata, d.selectSchema(metadata, current.SchemaID)
}
