package iceberg

import "io"

// Manifest is one entry of a manifest list.
type Manifest struct {
	Location string `avro:"manifest_path"`
	Length   int64  `avro:"manifest_length"`
	// AddedBy is the snapshot that wrote the manifest, where the list says.
	AddedBy *int64 `avro:"added_snapshot_id"`

	Added    *int32 `avro:"added_files_count"`
	Existing *int32 `avro:"existing_files_count"`
	Deleted  *int32 `avro:"deleted_files_count"`
}

// DataFile is a live data or delete file.
type DataFile struct {
	Location string `avro:"file_path"`
	Size     int64  `avro:"file_size_in_bytes"`
	// Added is set for a file that the manifest's own snapshot wrote.
	Added bool `avro:"-"`
}

// ParseManifestList returns a snapshot's manifests.
func ParseManifestList(source io.Reader, snapshot Snapshot) ([]Manifest, error) {
	var manifests []Manifest
	if _, err := readAvro(source, func(manifest Manifest) { manifests = append(manifests, manifest) }); err != nil {
		return nil, err
	}
	// A list that is cut right after its header is still good Avro.
	if files := snapshot.SummaryValues()["total-data-files"]; len(manifests) == 0 && files != "" && files != "0" {
		return nil, errorOf(ErrInvalid, "it names no manifest, though its snapshot has %s data files", files)
	}
	return manifests, nil
}

// ParseManifest reads a whole manifest and visits its live files.
func ParseManifest(source io.Reader, manifest Manifest, visit func(DataFile)) error {
	const statusAdded, statusDeleted = 1, 2
	type entry struct {
		Status int32    `avro:"status"`
		File   DataFile `avro:"data_file"`
	}
	entries := 0
	length, err := readAvro(source, func(e entry) {
		entries++
		if e.Status != statusDeleted {
			e.File.Added = e.Status == statusAdded
			visit(e.File)
		}
	})
	// A manifest that is cut between two blocks is still good Avro. The length alone does not prove
	// that: tools that copy tables rewrite manifests and keep the old lengths.
	if err == nil && length < manifest.Length && entries < manifest.entries() {
		return errorOf(ErrInvalid, "it is cut short, at %d of %d bytes", length, manifest.Length)
	}
	return err
}

// entries returns how many entries the manifest has at least.
func (m Manifest) entries() int {
	if m.Added == nil || m.Existing == nil || m.Deleted == nil {
		return 1
	}
	return int(*m.Added) + int(*m.Existing) + int(*m.Deleted)
}
