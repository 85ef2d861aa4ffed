package repair

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/iceberg"
)

func (w *world) lose(count int) {
	for c := w.head; count > 0; c, count = c.parent, count-1 {
		delete(w.store.files, c.location)
	}
}

func (w *world) ancestor(steps int) *commit {
	c := w.head
	for range steps {
		c = c.parent
	}
	return c
}

func wantResult(t *testing.T, report *Report, outcome Outcome, reason Reason, to *commit) Result {
	t.Helper()
	if len(report.Tables) != 1 || report.Tables[0].Outcome != outcome || report.Tables[0].Reason != reason || to != nil && report.Tables[0].To != to.location {
		t.Fatalf("want %s (%s) to %+v, have %+v", outcome, reason, to, report)
	}
	return report.Tables[0]
}

func TestHugeFolderTakesFewRequests(t *testing.T) {
	for lost, limit := range map[int]int{1: 6, 258: 10} {
		w := newWorld(439_000)
		w.commit(363)
		for version := range 439_000 {
			w.store.files[fmt.Sprintf("%s/%05d-older.metadata.json", folder, version)] = nil
		}
		want := w.ancestor(lost)
		w.lose(lost)
		wantResult(t, w.repair(Options{DryRun: true}), Repairable, MetadataMissing, want)
		if w.store.requests > limit || w.store.listed > 2000 {
			t.Errorf("%d lost files took %d requests, which listed %d names", lost, w.store.requests, w.store.listed)
		}
	}
}

func TestNewerChainIsFoundAtAnyDistance(t *testing.T) {
	for _, test := range []struct{ first, distance int }{{0, 50}, {0, 2500}, {980, 30}, {99_000, 12_000}} {
		w := newWorld(int64(test.first))
		w.logLength = 3
		// Files from before pruning was turned on stay, and must not be taken for the last good ones.
		w.commit(5)
		w.prunes = true
		w.commit(5)
		restored := w.head
		w.commit(test.distance)
		newest := w.head
		w.point(restored)
		wantResult(t, w.repair(Options{}), Refused, CatalogBehind, nil)
		wantResult(t, w.repair(Options{RollForward: true}), Repaired, CatalogBehind, newest)
	}
}

func TestRollbackByHand(t *testing.T) {
	w := newWorld(0)
	w.commit(20)
	w.point(w.ancestor(10))
	w.commit(8)
	t.Log("the abandoned side is no newer chain")
	want := w.ancestor(1)
	w.lose(1)
	wantResult(t, w.repair(Options{DryRun: true}), Repairable, MetadataMissing, want)
	t.Log("nor is it taken once the trail is lost")
	w.lose(4)
	wantResult(t, w.repair(Options{}), Refused, Ambiguous, nil)
}

func TestStalePreviousPointerIsNoAncestor(t *testing.T) {
	w := newWorld(0)
	w.commit(6)
	handPicked, want := w.ancestor(1), w.ancestor(2)
	w.lose(2)
	w.catalog.table.Parameters[catalog.PointerKey] = handPicked.location
	wantResult(t, w.repair(Options{}), Repaired, MetadataMissing, want)
}

func TestCommitIsReadBackAfterAnError(t *testing.T) {
	w := newWorld(0)
	w.commit(2)
	w.lose(1)
	w.catalog.failure = errors.New("connection reset")
	if result := wantResult(t, w.repair(Options{}), Failed, CatalogError, nil); !strings.Contains(result.Message, "unchanged") || result.To != "" {
		t.Errorf("%+v", result)
	}
	w.catalog.appliesAnyway = true
	want := w.ancestor(1)
	wantResult(t, w.repair(Options{}), Repaired, MetadataMissing, want)
}

func TestSecondAttemptReportsWhatTheFirstRepaired(t *testing.T) {
	w := newWorld(0)
	w.commit(2)
	want := w.ancestor(1)
	w.lose(1)
	w.repair(Options{RunID: "run-1"})
	wantResult(t, w.repair(Options{RunID: "run-1"}), Repaired, MetadataMissing, want)
	if report := w.repair(Options{RunID: "run-2"}); report.Summary.Healthy != 1 || w.catalog.writes != 1 {
		t.Errorf("%+v after %d writes", report, w.catalog.writes)
	}
}

// Records that this release wrote must stay readable: never edit this text, only add newer ones.
const recordOfVersion1 = `{"version":1,"run":"r","uuid":"table-0",
	"repair":{"name":"","outcome":"Repaired","reason":"MetadataMissing","proof":"proven","from":"FROM","to":"TO"},
	"forks":[{"from":"00002-a.metadata.json","to":1,"at":"2026-01-02T03:04:05Z"}],
	"undo":{"parameters":{"metadata_location":"FROM","numRows":"7"},"columns":[{"name":"id","type":"int"}]}}`

func TestStoredRecordUndoes(t *testing.T) {
	w := newWorld(0)
	w.commit(2)
	from := w.head
	w.point(from.parent)
	text := strings.NewReplacer("FROM", from.location, "TO", from.parent.location).Replace(recordOfVersion1)
	if parsed := parseRecord(text); parsed.Forks[0].To != 1 || parsed.Undo.Columns[0].Type != "int" {
		t.Errorf("%+v", parsed)
	}
	w.catalog.table.Parameters[catalog.RecordKey] = text
	wantResult(t, w.repair(Options{Undo: true}), Repaired, Undo, from)
	if parameters := w.catalog.table.Parameters; parameters["numRows"] != "7" || w.head != from {
		t.Error(parameters)
	}
}

func TestRecordIsASCII(t *testing.T) {
	const problem = "表 😀 é"
	text := record{Repair: &Result{Problem: problem}}.encode()
	if strings.ContainsFunc(text, func(r rune) bool { return r > 127 }) || parseRecord(text).Repair.Problem != problem {
		t.Error(text)
	}
}

func TestStreamingWriterIsNamed(t *testing.T) {
	chosen := &target{file: &file{metadata: &iceberg.Metadata{Current: &iceberg.Snapshot{Summary: []byte(`{"flink.max-committed-checkpoint-id": "41"}`)}}}}
	if advice := fmt.Sprint(replayAdvice(&catalog.Table{}, chosen)); !strings.Contains(advice, "Flink") || !strings.Contains(advice, "=41") {
		t.Error(advice)
	}
}
