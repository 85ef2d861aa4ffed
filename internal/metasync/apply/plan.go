package apply

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"hms-operator.io/hms-operator/internal/metasync"
)

// The problems that can end with no new event, and are tried again.
const (
	reasonNameTaken  = "NameTaken"
	reasonPrivilege  = "MissingPrivilege"
	reasonDependents = "DependentObjects"
	reasonBusy       = "TableBusy"
	reasonRefused    = "TargetRefused"
)

// entry is a row of hms_operator.tables: what a table is to be, and which relation was made for it.
type entry struct {
	event *metasync.Event
	// stream names the life of the state topic that the event came from.
	stream string
	// at is zero while there is no relation.
	at      name
	readers []string
	problem metasync.Problem
	changed bool
}

// relation is anything in the target that has a name.
type relation struct {
	name
	shape
	// Owner is the key of the entry that it was made for, or "" if it is someone else's.
	Owner string `json:"owner"`
}

// schema is what may be done in a schema.
type schema struct {
	Name      string `json:"name"`
	Exists    bool   `json:"exists"`
	MayCreate bool   `json:"mayCreate"`
	MayGrant  bool   `json:"mayGrant"`
	// ShutOut are the readers who may not use it.
	ShutOut []string `json:"shutOut"`
	// Fix is the SQL that allows what is not.
	Fix string `json:"fix"`
}

// plan works out the statements for some entries, and keeps its view of the target in step. It does no I/O.
type plan struct {
	mapping *Mapping
	stream  string
	// roles holds the readers, past and present, that exist.
	roles      []string
	entries    map[string]*entry
	relations  map[name]*relation
	schemas    map[string]*schema
	statements []string
}

func (p *plan) add(e *entry, statements ...string) {
	p.statements, e.changed = append(p.statements, statements...), e.changed || len(statements) > 0
}

// settle makes the target match an entry, as far as it can.
func (p *plan) settle(e *entry) {
	if own := p.relations[e.at]; e.at != (name{}) && (own == nil || own.Owner != e.event.Key()) {
		e.at, e.readers, e.changed = name{}, nil, true // someone has dropped, renamed or replaced it
	}
	problem := metasync.Problem{}
	if found := p.mirror(e); found != nil {
		problem = *found
	}
	e.problem, e.changed = problem, e.changed || problem != e.problem
}

func (p *plan) mirror(e *entry) *metasync.Problem {
	if e.event.Type == metasync.Drop {
		p.drop(e)
		e.changed = true
		return nil
	}
	wanted, problem := p.mapping.shapeOf(e.event)
	if problem != nil {
		p.drop(e) // it would go on showing what the table no longer is
		return problem
	}
	to := targetName(e.event.Table)
	if own := p.relations[e.at]; e.at != to || own.Server != wanted.Server {
		if problem := p.takeName(e, to); problem != nil {
			return problem
		}
	}
	if own := p.relations[e.at]; own != nil && own.Server != wanted.Server {
		p.drop(e) // no ALTER changes the server
	}
	if own := p.relations[e.at]; own == nil {
		p.add(e, createStatements(to, wanted)...)
	} else {
		p.move(e, to)
		p.add(e, alterStatements(to, &own.shape, wanted)...)
	}
	e.at, p.relations[to] = to, &relation{to, *wanted, e.event.Key()}
	return p.grant(e)
}

// drop never cascades, so a user's view makes it fail.
func (p *plan) drop(e *entry) {
	if e.at != (name{}) {
		p.add(e, "DROP FOREIGN TABLE "+e.at.sql()+" RESTRICT")
		delete(p.relations, e.at)
		e.at, e.readers = name{}, nil
	}
}

// takeName clears the way for an entry to have a name.
func (p *plan) takeName(e *entry, to name) *metasync.Problem {
	space, taken := p.schemas[to.Schema], p.relations[to]
	if !space.MayCreate {
		return metasync.Problemf(reasonPrivilege, "no table can be created in the schema %s: run %s", to.Schema, space.Fix)
	}
	if !space.Exists {
		p.add(e, "CREATE SCHEMA "+identifier(to.Schema))
		space.Exists = true
	}
	if taken == nil || e.at == to {
		return nil
	}
	switch holder := p.entries[taken.Owner]; {
	case holder == nil:
		return metasync.Problemf(reasonNameTaken, "%s exists and was not made by this sync, so it is left alone: rename or drop one of the two", to)
	case targetName(holder.event.Table) != to:
		p.move(holder, aside(holder)) // it is on its way to another name, perhaps this entry's
	case holder.event.Source == e.event.Source && holder.event.Catalog == e.event.Catalog && (holder.event.Type == metasync.Drop || holder.stream != p.stream):
		// Its table is gone. To take the relation over keeps the views that have kept it from being dropped.
		p.drop(e)
		e.at, e.readers, e.changed, taken.Owner = to, holder.readers, true, e.event.Key()
		holder.at, holder.readers, holder.changed = name{}, nil, true
		holder.event.Type, holder.problem = metasync.Drop, metasync.Problem{}
	default:
		return metasync.Problemf(reasonNameTaken, "%s already mirrors %s of the source %s: rename one of the two, or if that is this metastore, publish it under that source",
			to, holder.event.FullName(), holder.event.Source)
	}
	return nil
}

// aside is a name that no other table wants.
func aside(e *entry) name {
	return name{e.at.Schema, fmt.Sprintf("hms_aside_%.8x", sha256.Sum256([]byte(e.event.Key())))}
}

func (p *plan) move(e *entry, to name) {
	step := func(next name, action string) {
		if next != e.at {
			p.add(e, "ALTER FOREIGN TABLE "+e.at.sql()+action)
			own := p.relations[e.at]
			delete(p.relations, e.at)
			e.at, own.name, p.relations[next] = next, next, own
		}
	}
	if e.at.Schema != to.Schema && e.at.Table != to.Table {
		step(aside(e), " RENAME TO "+identifier(aside(e).Table)) // its old name may be in use in the new schema
	}
	step(name{to.Schema, e.at.Table}, " SET SCHEMA "+identifier(to.Schema))
	step(to, " RENAME TO "+identifier(to.Table))
}

// grant takes back only what it gave.
func (p *plan) grant(e *entry) *metasync.Problem {
	for _, role := range e.readers {
		if !slices.Contains(p.mapping.Readers, role) && slices.Contains(p.roles, role) {
			p.add(e, "REVOKE SELECT ON "+e.at.sql()+" FROM "+identifier(role))
		}
	}
	for _, role := range p.mapping.Readers {
		if !slices.Contains(e.readers, role) {
			p.add(e, "GRANT SELECT ON "+e.at.sql()+" TO "+identifier(role))
		}
	}
	e.readers, e.changed = p.mapping.Readers, e.changed || len(e.readers) != len(p.mapping.Readers)
	space := p.schemas[e.at.Schema]
	for _, role := range space.ShutOut {
		statement := "GRANT USAGE ON SCHEMA " + identifier(space.Name) + " TO " + identifier(role)
		if !space.MayGrant {
			return metasync.Problemf(reasonPrivilege, "it is mirrored in a schema that %s may not use: run %s;", role, statement)
		}
		p.add(e, statement)
	}
	space.ShutOut = nil
	return nil
}
