package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/iceberg"
)

// rounds bounds how often one table is judged while writers keep moving its pointer.
const rounds = 4

// verdict is what reading one pointer showed. With neither damage nor doubt, the table is healthy.
type verdict struct {
	pointer  string
	metadata *iceberg.Metadata
	damage   *damage
	// doubt is why the table could not be judged.
	doubt error
}

func (v verdict) healthy() bool { return v.damage == nil && v.doubt == nil }

func (v verdict) problem() string {
	if v.damage != nil {
		return v.damage.Error()
	}
	return ""
}

// judge reads a table's current files to the depth that was asked for.
func (r *run) judge(ctx context.Context, entry catalog.Entry) verdict {
	judged := verdict{pointer: entry.Pointer}
	if entry.Pointer == "" {
		judged.doubt = refuse(NoPointer, "its table_type says Iceberg, but it has no metadata_location").
			then("If this is an Iceberg table, name its newest metadata file with --to (spec.to).")
		return judged
	}
	metadata, err := r.lake.metadata(ctx, entry.Pointer, entry.Kind, r.options.Verify != VerifyMetadata)
	if judged.metadata = metadata; err == nil && !metadata.Encrypted {
		err = (&verifier{lake: r.lake, depth: r.options.Verify}).verify(ctx, metadata)
	}
	if judged.damage = asDamage(err); judged.damage == nil {
		judged.doubt = err
	}
	return judged
}

// errNothingToDo ends the work on a table that is healthy after all.
var errNothingToDo = errors.New("nothing to do")

// settle brings a suspect table to its outcome, and judges it anew whenever a writer gets in first.
func (r *run) settle(ctx context.Context, name catalog.Name, judged verdict) (Result, error) {
	firstPointer := judged.pointer
	for round := range rounds {
		// This also catches a pointer that was pruned between the scan and its read.
		table, err := r.current.Table(ctx, name)
		if err == nil && table.Entry().Kind == 0 {
			err = catalog.ErrNoSuchTable
		}
		if err != nil {
			return Result{Problem: judged.problem(), From: judged.pointer}, err
		}
		if round > 0 || table.Pointer() != judged.pointer || r.waited {
			judged = r.judge(ctx, table.Entry())
		}
		result := Result{Problem: judged.problem(), From: judged.pointer}
		if r.waited && !judged.healthy() && judged.pointer != firstPointer {
			return result, refuse(Unconfirmed, "the pointer moved during the wait, so this damage has been seen only once").then("Run again.")
		}
		result, err = r.mend(ctx, table, judged, result)
		if !errors.Is(err, catalog.ErrPointerMoved) && !errors.Is(err, errHealed) {
			return result, err
		}
	}
	return Result{Problem: judged.problem(), From: judged.pointer},
		fail(PointerMoved, "the table changed %d times while it was being repaired, and nothing was written", rounds).then("Run again.")
}

func (r *run) mend(ctx context.Context, table *catalog.Table, judged verdict, result Result) (Result, error) {
	chooser := newChooser(newHistory(r.lake, table, judged.metadata, judged.damage), r.options)
	chosen, err := r.target(ctx, chooser, judged)
	if err != nil {
		return result, err
	}
	if chosen.proof == Inferred && r.options.ProvenOnly {
		return result, refuse(NotProven, "the best target is the only file of its version, but nothing proves that it was committed").
			then("A one-off repair without --proven-only (spec.provenOnly) takes it.").offering(chosen.location)
	}

	result.To, result.Proof, result.Notes = chosen.location, chosen.proof, chosen.notes
	switch {
	case chosen.forward && chosen.proof != Requested:
		result.Reason, result.Problem = CatalogBehind, cmp.Or(result.Problem, "the table reads, but the store has later commits than the catalog")
	case judged.damage != nil:
		result.Reason = judged.damage.reason
	default:
		doubt := asStop(ctx, judged.doubt)
		result.Reason, result.Problem = doubt.reason, doubt.message
	}
	if !chosen.forward && table.Pointer() != "" {
		result.Lost = lossOf(table, chosen, chooser.distance(chosen.file, chooser.steps+1))
		result.Next = replayAdvice(table, chosen)
	}
	if _, err := columnsFor(table, chosen.metadata); err != nil {
		result.Notes = append(result.Notes, columnsNote(err))
	}
	return r.commit(ctx, result, r.swapTo(chooser.history, chosen, judged, result))
}

// target returns where the table's pointer should go, or why it should stay.
func (r *run) target(ctx context.Context, c *chooser, judged verdict) (*target, error) {
	to := resolveTarget(r.options.To, judged.pointer)
	encrypted := c.table.Parameters["metadata_hash"] != "" || c.table.Parameters["encryption.key-id"] != ""
	switch {
	case judged.healthy() && r.options.To != "" && to != judged.pointer:
		return nil, refuse(NotBroken, "the table is healthy at the depth %q, and --to moves only one that is not", r.options.Verify).
			then("To take another target after a repair, --undo it first. If reads do fail, look deeper with --verify data.")
	case judged.healthy() && (encrypted || !r.options.RollForward):
		return nil, errNothingToDo
	case judged.healthy():
		newer, err := c.lookAhead(ctx, false)
		if err != nil || !isBehind(newer) {
			return nil, cmp.Or(err, errNothingToDo)
		}
		return c.catchUp(ctx, newer)
	case judged.doubt != nil && r.options.To == "":
		return nil, judged.doubt
	case encrypted:
		return nil, refuseEncrypted()
	case r.options.To != "":
		return c.requested(ctx, to)
	default:
		return c.choose(ctx, judged.damage)
	}
}

// newerCommits says so if a healthy table has committed files past its pointer, and else returns "".
func (r *run) newerCommits(ctx context.Context, entry catalog.Entry, judged verdict) (string, error) {
	table := &catalog.Table{Name: entry.Name, Parameters: map[string]string{
		catalog.TypeKey: "ICEBERG", catalog.PointerKey: entry.Pointer, catalog.RecordKey: entry.Record,
	}}
	chooser := newChooser(newHistory(r.lake, table, judged.metadata, nil), r.options)
	if entry.Kind != iceberg.Table || chooser.pointer.Naming == iceberg.Unnumbered {
		return "", nil
	}
	newer, err := chooser.lookAhead(ctx, false)
	if err != nil || !isBehind(newer) {
		return "", err
	}
	// A busy writer makes the same picture, but it also moves the pointer.
	if table, err = r.current.Table(ctx, entry.Name); err != nil || table.Pointer() != entry.Pointer {
		return "", err
	}
	return behindMessage(newer), nil
}

func columnsNote(cause error) string {
	return fmt.Sprintf("The metastore's columns do not match the target (%v). Iceberg engines read the schema from the file, and the next commit puts them right.", cause)
}
