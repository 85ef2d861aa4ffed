package iceberg

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// manifestOf writes one entry a block: one added, one carried over and one deleted.
func manifestOf(t testing.TB) []byte {
	schema := avro.MustParse(`{"type": "record", "name": "manifest_entry", "fields": [{"name": "status", "type": "int"}, {"name": "data_file", "type":
		{"type": "record", "name": "r2", "fields": [{"name": "file_path", "type": "string"}, {"name": "record_count", "type": "long"}, {"name": "file_size_in_bytes", "type": "long"}]}}]}`)
	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, schema, ocf.WithCodec(ocf.DeflateCodec(1)))
	for i, status := range []int32{1, 0, 2} {
		file := map[string]any{"file_path": "abc"[i : i+1], "record_count": int64(1), "file_size_in_bytes": int64(i)}
		err = errors.Join(err, writer.Encode(map[string]any{"status": status, "data_file": file}), writer.Flush())
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func TestManifest(t *testing.T) {
	content, one := manifestOf(t), new(int32(1))
	listed := Manifest{Length: int64(len(content)), Added: one, Existing: one, Deleted: one}
	var files []DataFile
	if err := ParseManifest(bytes.NewReader(content), listed, func(file DataFile) { files = append(files, file) }); err != nil ||
		!slices.Equal(files, []DataFile{{"a", 0, true}, {"b", 1, false}}) {
		t.Fatal(files, err)
	}
	verdict := func(content []byte) error { return ParseManifest(bytes.NewReader(content), listed, func(DataFile) {}) }
	for cut := range content {
		if err := verdict(content[:cut]); !errors.Is(err, ErrInvalid) {
			t.Fatalf("cut at %d: %v", cut, err)
		}
		if err := verdict(slices.Concat(content[:cut], make([]byte, max(len(content)-cut, syncMarkerBytes)))); !errors.Is(err, ErrInvalid) && content[cut] != 0 {
			t.Fatalf("NUL from %d: %v", cut, err)
		}
	}
	if err := verdict(bytes.Replace(content, []byte("deflate"), []byte("newcode"), 1)); !errors.Is(err, ErrUnsupported) {
		t.Errorf("an unknown codec: %v", err)
	}
	listed.Length++
	if err := verdict(content); err != nil {
		t.Errorf("a whole manifest with a stale length: %v", err)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestOf(f))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, listErr := ParseManifestList(bytes.NewReader(content), Snapshot{})
		if err := ParseManifest(bytes.NewReader(content), Manifest{}, func(DataFile) {}); !isVerdict(err) || !isVerdict(listErr) {
			t.Fatal(err, listErr)
		}
	})
}
