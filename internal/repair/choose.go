package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hms-operator.io/hms-operator/internal/iceberg"
	"hms-operator.io/hms-operator/internal/store"
)

// target is a file that verifies, and where a pointer is to go.
type target struct {
	*file
	proof Proof
	// forward is set for a target that is newer than the pointer.
	forward bool
	notes   []string
}

// chooser picks the target for one table.
type chooser struct {
	*history
	options  Options
	verifier *verifier

	// cursor is the last file that the walk back has tried, after so many steps.
	cursor *file
	steps  int64
	// firstDamage is why the newest readable file did not verify.
	firstDamage *damage
	// sharedLoss is a lost file that a commit, whole in itself, inherited.
	sharedLoss *damage
}

func newChooser(h *history, options Options) *chooser {
	return &chooser{history: h, options: options, verifier: &verifier{lake: h.lake, depth: options.targetDepth()}, cursor: h.pointer}
}

// choose returns the newest ancestor of a broken pointer that verifies, or a *stop.
func (c *chooser) choose(ctx context.Context, found *damage) (*target, error) {
	if found.inherited {
		c.sharedLoss = found
	}
	chosen, err := c.walk(ctx, c.alongTrail)
	if err != nil && !isRefusal(err, RollbackLimit) {
		return nil, err
	}
	var newer []*file
	if c.pointer.Naming != iceberg.Unnumbered {
		if newer, err = c.lookAhead(ctx, chosen == nil); err != nil {
			return nil, err
		}
		if isBehind(newer) {
			return c.catchUp(ctx, newer)
		}
		if chosen == nil {
			chosen, err = c.walk(ctx, c.alongTrailOrListing)
		}
	}
	if found.reason == Unreadable && !c.anyFileReads() {
		return nil, fail(StoreError, "no other metadata file of the table can be read either, so the store is likely at fault")
	}
	if err == nil || isRefusal(err, "") {
		err = cmp.Or(c.objection(ctx, found, chosen), err)
	}
	if err != nil {
		return nil, err
	}
	if chosen == nil {
		return nil, c.noTarget()
	}
	if len(newer) > 0 {
		chosen.notes = append(chosen.notes, fmt.Sprintf(
			"%s is newer than the lost file, but nothing proves that it was committed. If the database was restored from a backup, --undo and then --to take it.", newer[0].location))
	}
	return chosen, nil
}

func isRefusal(err error, reason Reason) bool {
	stopped, ok := errors.AsType[*stop](err)
	return ok && stopped.outcome == Refused && (reason == "" || stopped.reason == reason)
}

// lookAhead returns the files that follow the pointer.
func (c *chooser) lookAhead(ctx context.Context, far bool) ([]*file, error) {
	list := c.listNear
	if far {
		list = c.listFar
	}
	if err := list(ctx); err != nil {
		return nil, err
	}
	return c.newerFiles(ctx)
}

func isBehind(newer []*file) bool {
	return slices.ContainsFunc(newer, func(f *file) bool { return f.committed })
}

// walk tries the files that next gives, until one verifies or there is none.
func (c *chooser) walk(ctx context.Context, next func(context.Context) (pick, error)) (*target, error) {
	for {
		picked, err := next(ctx)
		if err != nil || picked.file == nil {
			return nil, err
		}
		if picked.doubt != nil {
			err = c.weighDoubt(ctx, picked)
		} else if verified, tryErr := c.try(ctx, picked.file); verified {
			return &target{file: picked.file, proof: picked.proof}, nil
		} else {
			err = tryErr
		}
		if err != nil {
			return nil, err
		}
		if c.cursor, c.steps = picked.file, c.steps+1; picked.doubt != nil {
			// No file of this version can be trusted to lead further.
			c.cursor = &file{FileName: picked.FileName}
		}
	}
}

// weighDoubt refuses if the doubt matters, which it does not when none of the rivals verifies.
func (c *chooser) weighDoubt(ctx context.Context, picked pick) error {
	var usable []string
	for _, rival := range picked.rivals {
		verified, err := c.try(ctx, rival)
		if err != nil {
			return err
		}
		if verified {
			usable = append(usable, rival.location)
		}
	}
	if len(usable) == 0 {
		return nil
	}
	return picked.doubt.offering(usable...)
}

// try reads a file and verifies all that it needs.
func (c *chooser) try(ctx context.Context, f *file) (verified bool, err error) {
	uuid := c.knownUUID()
	if err := c.read(ctx, f); err != nil || f.damage != nil {
		return false, err
	}
	if uuid != "" && f.uuid != "" && f.uuid != uuid {
		return false, refuse(UnknownIdentity, "%s has table-uuid %s, and this table has %s", f.location, f.uuid, uuid)
	}
	if f.metadata.Encrypted {
		return false, refuseEncrypted()
	}
	err = c.verifier.verify(ctx, f.metadata)
	found := asDamage(err)
	if found == nil {
		return err == nil, err
	}
	c.firstDamage = cmp.Or(c.firstDamage, found)
	if found.inherited {
		c.sharedLoss = cmp.Or(c.sharedLoss, found)
	}
	return false, nil
}

func (c *chooser) alongTrail(context.Context) (pick, error) {
	parent := c.cursor.parent
	if parent != nil && c.distance(parent, c.steps+1) > c.options.MaxRollback {
		return pick{}, c.pastLimit()
	}
	return pick{file: parent, proof: Proven}, nil
}

func (c *chooser) alongTrailOrListing(ctx context.Context) (pick, error) {
	if c.cursor.parent != nil || c.cursor.Naming != c.pointer.Naming {
		return c.alongTrail(ctx)
	}
	floor := max(0, c.pointer.Version-c.options.MaxRollback)
	picked, err := c.searchBelow(ctx, c.cursor, floor, func(*file, identity) bool { return true })
	if err == nil && picked.file == nil && floor > 0 || picked.file != nil && c.distance(picked.file, 0) > c.options.MaxRollback {
		return pick{}, c.pastLimit()
	}
	return picked, err
}

// distance counts the versions from the pointer back to a file that is so many steps away.
func (h *history) distance(f *file, steps int64) int64 {
	if f.Naming != h.pointer.Naming {
		return steps
	}
	return max(steps, h.pointer.Version-f.Version)
}

// objection refuses a rollback that would lose more than has been lost already.
func (c *chooser) objection(ctx context.Context, found *damage, chosen *target) error {
	lost, restore := cmp.Or(c.sharedLoss, found), ""
	if errors.Is(lost.cause, store.ErrNotFound) {
		var err error
		if restore, err = c.lake.store.RestoreCommand(ctx, lost.location); err != nil {
			return fail(StoreError, "the store could not be asked for earlier versions of %s: %v", lost.location, err)
		}
	}
	var refusal *stop
	switch {
	case restore != "":
		refusal = refuse(Restorable, "the versioned bucket still holds %s, and restoring it loses nothing", lost.location).
			then("Remove the delete marker: " + restore)
	case c.sharedLoss != nil:
		refusal = refuse(SharedFileLost, "%s. Later commits are whole and share that file, so a rollback would throw them away", lost.Error()).
			then("Restore that file from a backup or a replica, which loses nothing.")
	default:
		return nil
	}
	if chosen != nil {
		return refusal.offering(chosen.location)
	}
	return refusal
}

func (c *chooser) pastLimit() *stop {
	return refuse(RollbackLimit, "no file within %d versions of the pointer verifies%s", c.options.MaxRollback, c.damageSeen()).
		then("Check the endpoint and the bucket. To go further back, raise --max-rollback (spec.maxRollback).")
}

func (c *chooser) noTarget() *stop {
	if c.firstDamage == nil {
		return refuse(NoTarget, "no readable metadata file of this table is left").
			then("Check the endpoint and the bucket. If they are right, restore the table's metadata folder from a backup.")
	}
	return refuse(NoTarget, "no earlier metadata file verifies%s", c.damageSeen()).then("Restore the missing files from a backup.")
}

func (c *chooser) damageSeen() string {
	if c.firstDamage == nil {
		return ""
	}
	return "; in the newest that can be read, " + c.firstDamage.Error()
}

func refuseEncrypted() *stop {
	return refuse(Encrypted, "the table is encrypted, and the metastore holds a hash of its metadata that moving the pointer would invalidate").
		then("Restore the lost file from a backup.")
}
