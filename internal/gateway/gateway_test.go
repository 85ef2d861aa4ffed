package gateway

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"pgregory.net/rapid"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
	"hms-operator.io/hms-operator/internal/thriftwire/wiretest"
)

// exchange relays what each side says, and returns what each hears.
func exchange(t rapid.TB, calls, replies []byte) (hiveHears, clientHears []byte) {
	type side struct {
		io.Reader
		io.Writer
	}
	var toHive, toClient bytes.Buffer
	if err := relay(side{bytes.NewReader(calls), &toClient}, side{bytes.NewReader(replies), &toHive}); err != nil {
		t.Fatal(err)
	}
	return toHive.Bytes(), toClient.Bytes()
}

func TestOtherMessagesPassUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var calls, replies []byte
		for range rapid.IntRange(1, 4).Draw(t, "calls") {
			if rapid.Bool().Draw(t, "oneway") {
				calls = append(calls, wiretest.Message(thrift.ONEWAY).Draw(t, "call")...)
			}
			calls = append(calls, wiretest.Message(thrift.CALL).Draw(t, "call")...)
			replies = append(replies, wiretest.Message(thrift.REPLY).Draw(t, "reply")...)
		}
		if hive, client := exchange(t, calls, replies); !bytes.Equal(hive, calls) || !bytes.Equal(client, replies) {
			t.Fatal("a message changed")
		}
	})
}

func fields(values ...wire.Value) wire.Struct {
	var made wire.Struct
	for i, value := range values {
		made = append(made, wire.Field{ID: int16(i + 1), Value: value})
	}
	return made
}

func message(name string, kind wire.MessageType, body wire.Struct) []byte {
	return wire.Message{Header: wire.Header{Name: name, Type: kind, Sequence: 7}, Body: body}.Encode()
}

func TestRemovedCallsAreTranslated(t *testing.T) {
	db, name, names := wire.String("db"), wire.String("t"), wire.Strings([]string{"t"})
	table := wire.Struct{{ID: 1, Value: name}, {ID: 99, Value: wire.String("a field of some later Hive")}}.Value()
	tables, exception := wire.List(wire.TypeStruct, table), fields(wire.String("no such")).Value()
	result := func(value wire.Value) wire.Struct { return wire.Struct{{ID: 0, Value: value}} }
	for title, test := range map[string]struct {
		name                  string
		call, request, answer wire.Struct
		kind                  wire.MessageType
		reply                 wire.Struct
	}{
		"a table":    {"get_table", fields(db, name), fields(db, name), result(fields(table, wire.Bool(true)).Value()), wire.Reply, result(table)},
		"a catalog":  {"get_table", fields(wire.String("@spark#db"), name), fields(db, name).With(4, wire.String("spark")), result(fields(table).Value()), wire.Reply, result(table)},
		"no table":   {"get_table", fields(db, name), fields(db, name), wire.Struct{{ID: 2, Value: exception}}, wire.Reply, wire.Struct{{ID: 2, Value: exception}}},
		"tables":     {"get_table_objects_by_name", fields(db, names), fields(db, names), result(fields(tables).Value()), wire.Reply, result(tables)},
		"undeclared": {"get_table_objects_by_name", fields(db, names), fields(db, names), wire.Struct{{ID: 3, Value: exception}}, wire.Exception, fields(wire.String("no such"), wire.I32(6))},
	} {
		hive, client := exchange(t, message(test.name, wire.Call, test.call), message(test.name+"_req", wire.Reply, test.answer))
		if !bytes.Equal(hive, message(test.name+"_req", wire.Call, fields(test.request.Value()))) || !bytes.Equal(client, message(test.name, test.kind, test.reply)) {
			t.Errorf("%s: Hive hears %q, and the client %q", title, hive, client)
		}
	}
}

func TestOtherProtocolsPassUntouched(t *testing.T) {
	client, clientSide := net.Pipe()
	hive, hiveSide := net.Pipe()
	defer client.Close()
	defer hive.Close()
	go relay(clientSide, hiveSide) //nolint:errcheck // ends with the pipes
	for _, turn := range []struct {
		from, to net.Conn
		text     string
	}{{client, hive, "\x01\x00\x00\x00\x06GSSAPI"}, {hive, client, "\x02\x00\x00\x00\x00"}, {client, hive, string(message("get_table", wire.Call, nil))}} {
		go turn.from.Write([]byte(turn.text)) //nolint:errcheck // the read shows it
		heard := make([]byte, len(turn.text))
		if _, err := io.ReadFull(turn.to, heard); err != nil || string(heard) != turn.text {
			t.Fatalf("heard %q (%v), want %q", heard, err, turn.text)
		}
	}
}
