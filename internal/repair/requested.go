package repair

import (
	"cmp"
	"context"
	"strings"

	"hms-operator.io/hms-operator/internal/iceberg"
	"hms-operator.io/hms-operator/internal/store"
)

// requested checks the file that the user named.
func (c *chooser) requested(ctx context.Context, location string) (*target, error) {
	if previous := c.pointer.parent; previous != nil && c.knownUUID() == "" {
		_ = c.read(ctx, previous) // only for its UUID: --to is also for a store that fails
	}
	named := &file{location: location}
	named.FileName, _ = iceberg.ParseFileName(location)
	verified, err := c.try(ctx, named)
	switch {
	case isRefusal(err, UnknownIdentity):
		return nil, refuse(BadTarget, "%s: it is another table's", err.Error())
	case err != nil:
		return nil, err
	case !verified:
		return nil, refuse(BadTarget, "%s cannot be the target: %s", location, cmp.Or(named.damage, c.firstDamage).Error())
	case c.knownUUID() == "" && !c.isAtHome(named):
		return nil, refuse(BadTarget, "%s describes a table at %s, this one is at %s, and no UUID shows that they are one", location, named.metadata.Location, c.table.Location)
	}
	forward := named.Naming == c.pointer.Naming && named.Version > c.pointer.Version
	return &target{file: named, proof: Requested, forward: forward}, nil
}

// isAtHome reports whether a file lies where the table's pointers do, or gives the table's location.
func (h *history) isAtHome(f *file) bool {
	folder, _ := iceberg.Split(f.location)
	return h.folders[store.SpellLike(folder, h.table.Pointer())] != nil || store.SamePlace(f.metadata.Location, h.table.Location)
}

// resolveTarget reads a bare file name as one in the pointer's folder.
func resolveTarget(to, pointer string) string {
	if to = strings.TrimSpace(to); strings.Contains(to, "/") {
		return to
	}
	folder, _ := iceberg.Split(pointer)
	return folder + "/" + to
}
