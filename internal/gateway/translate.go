package gateway

import (
	"encoding/binary"
	"io"
	"strings"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// removedCall describes a call that Hive 4.0.1 dropped and that its _req form replaces.
type removedCall struct {
	// declaresExceptions is false where clients know no exception of the old call, and would
	// report one as an "unknown result".
	declaresExceptions bool
}

var removedCalls = map[string]*removedCall{
	"get_table":                 {declaresExceptions: true},
	"get_table_objects_by_name": {declaresExceptions: false},
}

// removed returns nil for a call that needs no translation.
func removed(call wire.Header) *removedCall {
	if call.Type != wire.Call {
		return nil
	}
	return removedCalls[call.Name]
}

const (
	requestDatabase = 1
	requestTables   = 2
	requestCatalog  = 4

	// longestQualifiedName is above a catalog's 256 characters and a database's 128.
	longestQualifiedName = 2 << 10
)

var endOfStruct = wire.FieldHead{}.Append(nil)

// translateCall turns an old call into its _req form, whose one argument holds the old two.
func translateCall(header wire.Header, call *wire.Reader, out io.Writer) error {
	if err := call.SkipHeader(header); err != nil {
		return err
	}
	header.Name += "_req"
	if err := write(out, wire.FieldHead{Type: wire.TypeStruct, ID: 1}.Append(header.Append(nil))); err != nil {
		return err
	}
	var tail wire.Struct
	var seen [requestTables + 1]bool
	err := call.Fields(func(field wire.FieldHead) (err error) {
		if field.ID != requestDatabase && field.ID != requestTables || seen[field.ID] {
			return call.CopyValue(io.Discard, field.Type)
		}
		seen[field.ID] = true
		if field == (wire.FieldHead{Type: wire.TypeString, ID: requestDatabase}) {
			if size, err := call.Peek(4); err != nil {
				return err
			} else if binary.BigEndian.Uint32(size) <= longestQualifiedName {
				tail, err = translateDatabase(field, call, out)
				return err
			}
		}
		return copyField(field, call, out)
	})
	if err != nil {
		return err
	}
	return write(out, append(tail.Value().Append(nil), endOfStruct...))
}

// translateDatabase takes the catalog out of "@catalog#database", since the new calls have a field for it.
func translateDatabase(field wire.FieldHead, call *wire.Reader, out io.Writer) (tail wire.Struct, err error) {
	name, err := call.ReadValue(field.Type)
	if err != nil {
		return nil, err
	}
	if qualified, found := strings.CutPrefix(name.Text(), "@"); found {
		if catalog, database, found := strings.Cut(qualified, "#"); found {
			name, tail = wire.String(database), wire.Struct{{ID: requestCatalog, Value: wire.String(catalog)}}
		}
	}
	return tail, write(out, name.Append(field.Append(nil)))
}

// translateReply turns the answer to the _req form into the one that the old call expects.
func (c removedCall) translateReply(name string, header wire.Header, first wire.FieldHead, reply *wire.Reader, out io.Writer) error {
	if err := reply.SkipHeader(header); err != nil {
		return err
	}
	header.Name = name
	if first.ID != 0 && !c.declaresExceptions {
		body, err := reply.ReadValue(wire.TypeStruct)
		if err != nil {
			return err
		}
		return write(out, exception(header, body.Struct().Get(first.ID).Struct().Get(1), internalError).Encode())
	}
	if err := write(out, header.Append(nil)); err != nil {
		return err
	}
	err := reply.Fields(func(field wire.FieldHead) error {
		if field != (wire.FieldHead{Type: wire.TypeStruct}) {
			return copyField(field, reply, out)
		}
		return reply.Fields(func(inner wire.FieldHead) error {
			if inner.ID != 1 {
				return reply.CopyValue(io.Discard, inner.Type)
			}
			return copyField(wire.FieldHead{Type: inner.Type}, reply, out)
		})
	})
	if err != nil {
		return err
	}
	return write(out, endOfStruct)
}

func copyField(head wire.FieldHead, from *wire.Reader, out io.Writer) error {
	if err := write(out, head.Append(nil)); err != nil {
		return err
	}
	return from.CopyValue(out, head.Type)
}

func write(out io.Writer, raw []byte) error {
	_, err := out.Write(raw)
	return err
}
