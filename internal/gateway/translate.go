package gateway

import (
	"strings"

	wire "hms-operator.io/hms-operator/internal/thriftwire"
)

// removedCall describes a call that Hive 4.0.1 dropped and that its _req form replaces.
type removedCall struct {
	// declaresExceptions is false where clients know no exception of the old call, and would
	// report one as an "unknown result".
	declaresExceptions bool
}

var removedCalls = map[string]removedCall{
	"get_table":                 {declaresExceptions: true},
	"get_table_objects_by_name": {declaresExceptions: false},
}

const (
	requestDatabase = 1
	requestTables   = 2
	requestCatalog  = 4

	internalError = 6 // TApplicationException.INTERNAL_ERROR
)

// request turns an old call into its _req form.
func (removedCall) request(call wire.Message) wire.Message {
	request := wire.Struct{{ID: requestDatabase, Value: call.Body.Get(1)}, {ID: requestTables, Value: call.Body.Get(2)}}
	// The old calls name a catalog as "@catalog#database"; the new ones have a field for it.
	if qualified, found := strings.CutPrefix(call.Body.Get(1).Text(), "@"); found {
		if catalog, database, found := strings.Cut(qualified, "#"); found {
			request = request.With(requestDatabase, wire.String(database)).With(requestCatalog, wire.String(catalog))
		}
	}
	call.Name += "_req"
	call.Body = wire.Struct{{ID: 1, Value: request.Value()}}
	return call
}

// reply turns the answer to the _req form into the one that the old call expects.
func (c removedCall) reply(name string, reply wire.Message) wire.Message {
	reply.Name = name
	if reply.Type != wire.Reply || len(reply.Body) == 0 {
		return reply
	}
	switch answer := reply.Body[0]; {
	case answer.ID == 0:
		reply.Body = wire.Struct{{ID: 0, Value: answer.Value.Struct().Get(1)}}
	case !c.declaresExceptions:
		reply.Type = wire.Exception
		reply.Body = wire.Struct{{ID: 1, Value: answer.Value.Struct().Get(1)}, {ID: 2, Value: wire.I32(internalError)}}
	}
	return reply
}
