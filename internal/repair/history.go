package repair

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/iceberg"
	"hms-operator.io/hms-operator/internal/store"
)

// clockSkew is how far Iceberg itself lets the clocks of a table's writers differ.
const clockSkew = time.Minute

// file is one metadata file, known from the catalog, from a listing or from another file's log.
type file struct {
	iceberg.FileName
	location string
	// parent is the file that this one was built on.
	parent *file
	// committed is set when the catalog or another file names it: writers build only on committed files.
	committed bool
	listed    bool
	// described is set once the file, or a log that names it, has given the next two.
	described bool
	uuid      string
	written   time.Time

	// A file that has been read has metadata or damage.
	metadata *iceberg.Metadata
	damage   *damage
}

func (f *file) wasRead() bool { return f.metadata != nil || f.damage != nil }

// line yields the file and then each known ancestor.
func (f *file) line() iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for next := f; next != nil && yield(next); {
			next = next.parent
		}
	}
}

func (f *file) descendsFrom(ancestor *file) bool {
	for next := range f.line() {
		if next == ancestor {
			return true
		}
	}
	return false
}

// history is what is known so far of one table's metadata files.
type history struct {
	lake    *lake
	table   *catalog.Table
	kind    iceberg.Kind
	record  record
	pointer *file
	// files is keyed by base name, which holds a UUID, because writers spell one folder in several ways.
	files   map[string]*file
	folders map[string]store.Lister
	// listedFrom is the lowest version from which all files up to the pointer have been listed.
	listedFrom int64
}

// newHistory starts from the catalog's facts and from what reading the pointer gave.
func newHistory(lake *lake, table *catalog.Table, current *iceberg.Metadata, found *damage) *history {
	h := &history{
		lake: lake, table: table, kind: table.Entry().Kind, record: parseRecord(table.Parameters[catalog.RecordKey]),
		files: map[string]*file{}, folders: map[string]store.Lister{},
	}
	h.pointer = h.committedFile(table.Pointer())
	h.listedFrom = h.pointer.Version + 1
	if current != nil {
		h.learn(h.pointer, current)
	} else {
		h.pointer.damage = found
	}
	if location := table.Parameters[catalog.PreviousKey]; location != "" {
		// A pointer that was moved by hand leaves this parameter stale, so it must fit.
		previous := h.committedFile(location)
		numbered := previous.Naming == h.pointer.Naming && previous.Naming != iceberg.Unnumbered
		if h.pointer.parent == nil && previous != h.pointer && (!numbered || previous.Version == h.pointer.Version-1) {
			h.pointer.parent = previous
		}
	}
	if h.record.Repair != nil {
		h.committedFile(h.record.Repair.To)
	}
	return h
}

// committedFile notes a location that the catalog holds or held. Only such folders are ever listed.
func (h *history) committedFile(location string) *file {
	named := h.file(location)
	named.committed = true
	if folder, _ := iceberg.Split(named.location); h.folders[folder] == nil {
		h.folders[folder] = h.lake.store.Folder(folder)
	}
	return named
}

func (h *history) file(location string) *file {
	_, base := iceberg.Split(location)
	if h.files[base] == nil {
		name, _ := iceberg.ParseFileName(location)
		h.files[base] = &file{FileName: name, location: store.SpellLike(location, h.table.Pointer())}
	}
	return h.files[base]
}

// read loads a file once. Damage is kept on the file, and is no error.
func (h *history) read(ctx context.Context, f *file) error {
	if f.wasRead() {
		return nil
	}
	metadata, err := h.lake.metadata(ctx, f.location, h.kind, true)
	if f.damage = asDamage(err); f.damage != nil {
		return nil
	}
	if err == nil {
		h.learn(f, metadata)
	}
	return err
}

func (h *history) learn(f *file, metadata *iceberg.Metadata) {
	f.described, f.uuid, f.written = true, strings.ToLower(metadata.UUID), time.UnixMilli(metadata.UpdatedMs)
	child := f
	for _, entry := range slices.Backward(metadata.Log) {
		parent := h.file(entry.Location)
		if child.parent != parent {
			if parent.descendsFrom(child) {
				break // a log that runs in a circle proves nothing further
			}
			child.parent = parent
		}
		parent.committed = true
		if !parent.described {
			parent.described, parent.uuid, parent.written = true, f.uuid, time.UnixMilli(entry.UpdatedMs)
		}
		child = parent
	}
	// The graph now holds the log, of which only the last entry is needed again.
	kept := *metadata
	kept.Log = slices.Clone(kept.Log[max(len(kept.Log)-1, 0):])
	f.metadata = &kept
}

func (h *history) anyFileReads() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.files)), func(f *file) bool { return f.metadata != nil })
}

// numbered returns the files whose versions compare with the pointer's, newest first.
func (h *history) numbered() []*file {
	files := slices.DeleteFunc(slices.Collect(maps.Values(h.files)), func(f *file) bool { return f.Naming != h.pointer.Naming })
	slices.SortFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(b.Version, a.Version), cmp.Compare(a.location, b.location))
	})
	return files
}

// link reads each listed file, from a version up, whose parent is not known yet. One log links a
// hundred files, so that is few reads.
func (h *history) link(ctx context.Context, from int64) error {
	for _, f := range h.numbered() {
		if f.listed && f.Version >= from && f.parent == nil {
			if err := h.read(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// identity is the table's UUID.
type identity struct {
	uuid string
	// guessed means that nothing names the UUID, and that the folder holds no other.
	guessed bool
}

func (i identity) owns(f *file) bool { return !f.described || f.uuid == i.uuid }

// knownUUID is what the catalog and the pointer's own line say, or "".
func (h *history) knownUUID() string {
	if h.pointer.metadata != nil {
		return h.pointer.uuid
	}
	uuid := strings.ToLower(h.table.Parameters["uuid"])
	for f := range h.pointer.line() {
		uuid = cmp.Or(uuid, f.uuid)
	}
	return cmp.Or(uuid, h.record.UUID)
}

func (h *history) identify() (identity, error) {
	if uuid := h.knownUUID(); uuid != "" || h.pointer.metadata != nil {
		return identity{uuid: uuid}, nil
	}
	newest := map[string]string{}
	for _, f := range h.numbered() {
		if f.listed && f.described {
			newest[f.uuid] = cmp.Or(newest[f.uuid], f.location)
		}
	}
	uuids := slices.Sorted(maps.Keys(newest))
	if len(uuids) > 1 {
		return identity{}, refuse(UnknownIdentity, "the folder holds files of %d tables (%s), and nothing says which is this one",
			len(uuids), strings.Join(uuids, ", ")).offering(slices.Sorted(maps.Values(newest))...)
	}
	return identity{uuid: cmp.Or(uuids...), guessed: true}, nil
}

// predatesTable reports whether a file of unconfirmed identity is older than the catalog's entry,
// as those of a dropped table are. An entry with no previous pointer may have been registered on
// old files, so its age says nothing.
func (h *history) predatesTable(f *file, table identity) bool {
	return table.guessed && f.described && h.table.Parameters[catalog.PreviousKey] != "" &&
		f.written.Before(h.table.Created.Add(-clockSkew))
}

// abandoned reports whether a recorded repair left the file, or one that it was built on, behind.
func (h *history) abandoned(f *file) bool {
	if len(h.record.Forks) == 0 {
		return false
	}
	for ancestor := range f.line() {
		if slices.ContainsFunc(h.record.Forks, func(fork fork) bool { return fork.leftBehind(ancestor) }) {
			return true
		}
	}
	return false
}
