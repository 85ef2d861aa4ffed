package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hms-operator.io/hms-operator/internal/catalog"
)

const readBackTimeout = 30 * time.Second

// errHealed means that the broken file was there on the last look: stores do answer false 404s.
var errHealed = errors.New("the file is no longer broken")

// swapTo builds the swap that moves a table to its target, and records how to take that back.
func (r *run) swapTo(h *history, chosen *target, judged verdict, result Result) catalog.Swap {
	return catalog.Swap{
		Name: h.table.Name,
		From: judged.pointer,
		Confirm: func(ctx context.Context) error {
			if judged.damage == nil {
				return nil
			}
			return r.confirm(ctx, judged.damage, chosen)
		},
		Edit: func(table *catalog.Table) catalog.Change {
			change := changeTo(table, chosen)
			result.Outcome = Repaired
			change.Parameters[catalog.RecordKey] = record{
				Run: r.options.RunID, UUID: chosen.uuid, Repair: &result, Forks: h.forksAfter(chosen, r.options.Now()),
				Undo: &reversal{Change: reverse(table, change), Forks: h.record.Forks},
			}.encode()
			return change
		},
	}
}

// confirm checks, just before the swap, that the broken file is still broken.
func (r *run) confirm(ctx context.Context, found *damage, chosen *target) error {
	switch err := found.recheck(ctx); {
	case err == nil:
		return errHealed
	case asDamage(err) == nil:
		return err
	case asDamage(err).reason != Unreadable:
		return nil
	}
	// A read that breaks off is evidence only while others do not.
	if _, err := r.lake.metadata(ctx, chosen.location, chosen.metadata.Kind, false); err != nil {
		return fail(StoreError, "the target can no longer be read either, so the store is at fault: %v", err)
	}
	return nil
}

// commit makes the swap, unless the run is dry.
func (r *run) commit(ctx context.Context, result Result, swap catalog.Swap) (Result, error) {
	if r.options.DryRun {
		result.Outcome = Repairable
		return result, nil
	}
	var written string
	edit := swap.Edit
	swap.Edit = func(table *catalog.Table) catalog.Change {
		change := edit(table)
		written = change.Parameters[catalog.RecordKey]
		return change
	}
	swapped, err := r.current.Swap(ctx, swap)
	if err != nil && written != "" {
		err = r.readBack(ctx, swap, written, err)
	}
	var released []string
	for _, lock := range swapped.Released {
		released = append(released, fmt.Sprintf("Released the expired %s.", lock))
	}
	if err != nil {
		return Result{Problem: result.Problem, From: result.From, Notes: released}, err
	}
	result.Outcome, result.Notes = Repaired, append(result.Notes, released...)
	if swapped.ColumnsKept != nil {
		result.Notes = append(result.Notes, columnsNote(swapped.ColumnsKept))
	}
	r.options.Log.Info("moved the pointer", "table", swap.Name.String(), "to", result.To)
	return result, nil
}

// readBack finds out whether a swap that ended in an error applied all the same.
func (r *run) readBack(ctx context.Context, swap catalog.Swap, written string, swapErr error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readBackTimeout)
	defer cancel()
	table, err := r.current.Table(ctx, swap.Name)
	switch {
	case err != nil:
		return fail(CatalogError, "the commit ended in an error (%v) and the table cannot be read back (%v), so it is either wholly repaired or untouched", swapErr, err).
			then("Run again once the catalog answers.")
	case table.Parameters[catalog.RecordKey] == written:
		return nil
	case table.Pointer() != swap.From:
		return catalog.ErrPointerMoved
	default:
		return fail(CatalogError, "the commit failed, and the table is unchanged: %v", swapErr)
	}
}

// undo takes the last repair back, while the pointer is still the one that it set.
func (r *run) undo(ctx context.Context, entry catalog.Entry) (Result, error) {
	result := Result{Reason: Undo, From: entry.Pointer}
	last := parseRecord(entry.Record)
	if last.Undo == nil || last.Undo.Parameters == nil || last.Repair == nil {
		return result, refuse(NothingToUndo, "the table has no record of a repair that this release can take back")
	}
	moved := refuse(PointerMoved, "a writer has committed since the repair, and an undo would lose its work")
	if entry.Pointer != last.Repair.To {
		return result, moved
	}
	result.To = last.Repair.From
	result.Notes = []string{"The table points where it did before the repair, and is broken again unless that file has been restored."}
	if last.Undo.PointersOnly {
		result.Notes = append(result.Notes, columnsNote(errors.New("they were too many to record")))
	}
	result, err := r.commit(ctx, result, catalog.Swap{
		Name: entry.Name, From: entry.Pointer,
		Confirm: func(context.Context) error { return nil },
		Edit: func(*catalog.Table) catalog.Change {
			undone := result
			undone.Outcome = Repaired
			change := last.Undo.Change
			change.Parameters[catalog.RecordKey] = record{Run: r.options.RunID, UUID: last.UUID, Repair: &undone, Forks: last.Undo.Forks}.encode()
			return change
		},
	})
	if errors.Is(err, catalog.ErrPointerMoved) {
		err = moved
	}
	return result, err
}
