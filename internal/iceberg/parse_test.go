package iceberg

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const wholeTable = `{"format-version": 2, "table-uuid": "u", "location": "s3://b/t", "last-updated-ms": 5, "last-column-id": 9,
 "schemas": [{"type": "struct", "schema-id": 1, "fields": [
  {"id": 1, "name": "Price", "type": "decimal(10, 2)", "doc": "net"},
  {"id": 2, "name": "tags", "type": {"type": "map", "key": "string", "value": {"type": "list", "element": "timestamptz"}}},
  {"id": 3, "name": "who", "type": {"type": "struct", "fields": [{"name": "id", "type": "uuid"}, {"name": "key", "type": "fixed[4]"}]}},
  {"id": 4, "name": "shape", "type": "variant"}]}], "current-schema-id": 1,
 "partition-specs": [{"spec-id": 0, "fields": []}], "default-spec-id": 0,
 "snapshots": [{"snapshot-id": 9223372036854775807, "timestamp-ms": 4, "manifest-list": "l", "summary": {"operation": "append", "total-records": "3"}}],
 "current-snapshot-id": 9223372036854775807, "refs": {"main": {"snapshot-id": 9223372036854775807, "type": "branch"}},
 "metadata-log": [{"metadata-file": "s3://b/t/metadata/00000-a.metadata.json", "timestamp-ms": 1}]}`

const plainName, gzipName = "00001-b.metadata.json", "00001-b.gz.metadata.json"

func parse(name, content string) (*Metadata, error) {
	return ParseMetadata(name, strings.NewReader(content), ParseOptions{Kind: Table})
}

func zipped(content string) string {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = io.WriteString(zipper, content)
	zipper.Close()
	return packed.String()
}

func TestVerdicts(t *testing.T) {
	with := func(old, edited string) string { return strings.Replace(wholeTable, old, edited, 1) }
	noSnapshot := `{"format-version": 1, "location": "l", "last-column-id": 1, "schema": {"type": "struct", "fields": []}`
	for title, test := range map[string]struct {
		name, content string
		want          error
	}{
		"whole":                    {plainName, wholeTable + "\n", nil},
		"gzip":                     {gzipName, zipped(wholeTable), nil},
		"version 1, no snapshot":   {plainName, noSnapshot + "}", nil},
		"snapshot null":            {plainName, noSnapshot + `, "current-snapshot-id": null}`, nil},
		"snapshot -1":              {plainName, noSnapshot + `, "current-snapshot-id": -1}`, nil},
		"a repeated name":          {plainName, with(`"location"`, `"table-uuid": "u", "location"`), nil},
		"an empty object":          {plainName, "{}", ErrInvalid},
		"a list":                   {plainName, "[]", ErrInvalid},
		"an error page":            {plainName, "<html>", ErrInvalid},
		"unknown schema":           {plainName, with(`"current-schema-id": 1`, `"current-schema-id": 2`), ErrInvalid},
		"unknown snapshot":         {plainName, with(`"current-snapshot-id": 9223372036854775807`, `"current-snapshot-id": 9223372036854775806`), ErrInvalid},
		"unknown spec":             {plainName, with(`"default-spec-id": 0`, `"default-spec-id": 1`), ErrInvalid},
		"empty gzip":               {gzipName, "", ErrInvalid},
		"a later format":           {plainName, `{"snapshots": 7, "location": [], "format-version": 4}`, ErrUnsupported},
		"a later codec":            {"00001-b.zstd.metadata.json", "\x28\xb5\x2f\xfd", ErrUnsupported},
		"gzip under a plain name":  {plainName, zipped(wholeTable), ErrUnsupported},
		"plain under a gzip name":  {gzipName, wholeTable, ErrUnsupported},
		"a byte order mark":        {plainName, "\xef\xbb\xbf" + wholeTable, ErrUnsupported},
		"whole, with NULs after":   {plainName, wholeTable + "\x00\x00", ErrUnsupported},
		"a view":                   {plainName, `{"format-version": 1, "view-uuid": "u"}`, ErrUnsupported},
		"a folder for its pointer": {"metadata", "", ErrUnsupported},
	} {
		if _, err := parse(test.name, test.content); !errors.Is(err, test.want) {
			t.Errorf("%s: %v, want %v", title, err, test.want)
		}
	}
}

func TestTornFilesAreInvalid(t *testing.T) {
	for cut := range len(wholeTable) {
		for _, torn := range []string{wholeTable[:cut], wholeTable[:cut] + strings.Repeat("\x00", len(wholeTable)-cut)} {
			if _, err := parse(plainName, torn); !errors.Is(err, ErrInvalid) {
				t.Fatalf("cut at %d: %v", cut, err)
			}
		}
	}
}

func TestLimitOutranksDamage(t *testing.T) {
	for _, content := range []string{wholeTable, strings.Repeat("\x00", 9000)} {
		if _, err := ParseMetadata(plainName, strings.NewReader(content), ParseOptions{Kind: Table, MaxBytes: 100}); !errors.Is(err, ErrTooLarge) {
			t.Error(err)
		}
	}
}

func TestWhatHiveIsTold(t *testing.T) {
	metadata, _ := parse(plainName, wholeTable)
	columns, err := metadata.HiveColumns()
	if want := []HiveColumn{
		{"price", "decimal(10,2)", "net"}, {"tags", "map<string,array<timestamp>>", ""}, {"who", "struct<id:string,key:binary>", ""}, {"shape", "", ""},
	}; err != nil || !slices.Equal(columns, want) {
		t.Errorf("%v, %v", columns, err)
	}
	if parameters := metadata.HiveParameters(); parameters["current-snapshot-id"] != "9223372036854775807" || parameters["numRows"] != "3" ||
		parameters["current-snapshot-summary"] != `{"total-records":"3"}` || parameters["default-partition-spec"] != "" {
		t.Error(parameters)
	}
	if !SameHiveType("array<TIMESTAMP WITH LOCAL TIME ZONE>", "array<timestamp>") || SameHiveType("int", "bigint") {
		t.Error("types compare wrongly")
	}
}

func TestFileNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := FileName{Naming: rapid.SampledFrom([]Naming{MetastoreNaming, HadoopNaming}).Draw(t, "naming"), Version: rapid.Int64Range(0, 1e14).Draw(t, "version")}
		stem := want.Naming.Prefix(want.Version)
		if want.Naming == MetastoreNaming {
			stem += "-" + rapid.StringMatching(`[0-9a-f-]{36}`).Draw(t, "uuid")
		}
		suffix := rapid.SampledFrom([]string{".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}).Draw(t, "suffix")
		if strings.Contains(suffix, "gz") {
			want.Codec = "gz"
		}
		if have, recognised := ParseFileName(fmt.Sprintf("s3://b/00007-x.db/%s%s", stem, suffix)); !recognised || have != want {
			t.Fatalf("%s%s: %+v", stem, suffix, have)
		}
	})
}

func isVerdict(err error) bool {
	return err == nil || errors.Is(err, ErrInvalid) || errors.Is(err, ErrUnsupported) || errors.Is(err, ErrTooLarge)
}

func FuzzMetadata(f *testing.F) {
	f.Add(plainName, wholeTable, false)
	f.Add(gzipName, zipped(wholeTable), false)
	f.Add("v1.metadata.json", `{"format-version": 1, "view-uuid": "u", "location": "l", "current-version-id": 1, "schemas": [{"schema-id": 0}],
		"versions": [{"version-id": 1, "schema-id": 0, "representations": [{"sql": "select 1"}]}]}`, true)
	f.Fuzz(func(t *testing.T, name, content string, view bool) {
		kind := map[bool]Kind{false: Table, true: View}[view]
		metadata, err := ParseMetadata(name, strings.NewReader(content), ParseOptions{Kind: kind, MaxBytes: 1 << 20})
		if !isVerdict(err) || (err == nil) != (metadata != nil) {
			t.Fatalf("%+v, %v", metadata, err)
		}
		if err == nil {
			metadata.HiveParameters()
			_, _ = metadata.HiveColumns()
		}
	})
}
