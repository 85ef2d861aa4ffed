package metasync

import (
	"bytes"
	"strings"
	"testing"
)

const stored = `{"version":1,"type":"rename","time":"2026-01-02T03:04:05.678Z","source":"hms:9083","catalog":"hive","id":"7-42",` +
	`"previous":{"database":"sales","name":"old"},"table":{"database":"sales","name":"orders","metastoreId":42,"createTime":7,"type":"EXTERNAL_TABLE",` +
	`"location":"s3a://lake/orders","inputFormat":"i","serde":"s","columns":[{"name":"id","type":"bigint","comment":"key"}],` +
	`"partitionKeys":[{"name":"day","type":"date"}],"parameters":{"comment":"c"},"serdeParameters":{"field.delim":","}}}`

func TestVersion1StaysAsItIs(t *testing.T) {
	event, err := Decode([]byte(stored))
	if err != nil || string(event.Encode()) != stored || event.Key() != "hms:9083/hive/7-42" {
		t.Fatalf("%+v, %v", event, err)
	}
}

func TestMalformedMessagesNameTheirCause(t *testing.T) {
	for _, test := range []struct{ old, replacement, cause string }{
		{stored, "", "not an event's JSON"},
		{stored, "null", "no version"},
		{`"version":1,"type":"rename"`, `"version":2,"type":7`, "upgrade"},
		{`"rename"`, `"truncate"`, `"truncate" is none of`},
		{`"7-42"`, `""`, "lacks"},
		{`"7-42"`, `"a\u0000"`, "NUL"},
		{`"name":"orders"`, `"name":""`, "no table"},
	} {
		if _, err := Decode([]byte(strings.Replace(stored, test.old, test.replacement, 1))); err == nil || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("with %s: got %v, want %q", test.replacement, err, test.cause)
		}
	}
}

// What the applier accepts, it stores and must read again.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(stored))
	f.Fuzz(func(t *testing.T, message []byte) {
		if event, err := Decode(message); err == nil {
			if again, err := Decode(event.Encode()); err != nil || !bytes.Equal(again.Encode(), event.Encode()) {
				t.Fatalf("%s does not survive: %v", message, err)
			}
		}
	})
}

func TestMassLoss(t *testing.T) {
	for _, test := range []struct {
		before, lost, after int
		mass                bool
	}{{9, 9, 0, false}, {10, 10, 0, true}, {100, 50, 50, false}, {100, 51, 49, true}, {30, 25, 30, false}, {150, 150, 150, true}} {
		if IsMassLoss(test.before, test.lost, test.after) != test.mass {
			t.Errorf("%+v", test)
		}
	}
}
