package repair

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/internal/catalog"
)

var histories = flag.Uint64("histories", 3000, "how many random histories TestRandomHistories builds")

// tally counts what the repairs of many histories came to.
type tally struct {
	proven, inferred int
	// An inferred target is wrong when it was never committed, or is not on the pointer's line.
	wrong   int
	refused map[Reason]int
}

// TestRandomHistories checks each repair against the true history. History n has the seed n.
func TestRandomHistories(t *testing.T) {
	counts := tally{refused: map[Reason]int{}}
	for seed := range *histories {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld([]int64{0, 0, 985, 99_990}[random.IntN(4)])
		w.logLength, w.prunes, w.keepsUUID = []int{1, 3, 100}[random.IntN(3)], random.IntN(4) == 0, random.IntN(2) == 0
		for range 1 + random.IntN(3) {
			w.live(random)
			w.suffer(random)
			repaired, err := w.checkRepair(&counts)
			if err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, w)
			}
			if !repaired {
				break
			}
		}
	}
	t.Logf("%d targets were proven, and %d inferred, of which %d (%.1f%%) were wrong. Refused: %v",
		counts.proven, counts.inferred, counts.wrong, 100*float64(counts.wrong)/float64(counts.inferred), counts.refused)
	if counts.proven == 0 || counts.inferred == 0 || counts.refused[Ambiguous] == 0 || counts.refused[UnknownIdentity] == 0 || counts.refused[CatalogBehind] == 0 {
		t.Errorf("the histories miss a kind of case")
	}
}

// live runs the table for a while: one write in ten loses its race.
func (w *world) live(random *rand.Rand) {
	for range random.IntN(25) {
		switch luck := random.IntN(100); {
		case luck < 10:
			w.build(w.head)
		case luck < 12:
			w.create(0)
		default:
			w.commit(1)
		}
	}
}

// suffer loses or tears the newest files, and a few others. Now and then the database is restored too.
func (w *world) suffer(random *rand.Rand) {
	files := slices.SortedFunc(maps.Values(w.all), func(a, b *commit) int { return b.written.Compare(a.written) })
	lost := random.IntN(7)
	for i, c := range files {
		if i >= lost && random.IntN(20) > 0 {
			continue
		}
		switch content := w.store.files[c.location]; random.IntN(10) {
		case 0:
			delete(w.store.files, c.list)
		case 1:
			if content != nil {
				w.store.files[c.location] = content[:random.IntN(len(content)/2+1)]
			}
		default:
			delete(w.store.files, c.location)
		}
	}
	if random.IntN(15) == 0 && w.catalog.table.Parameters[catalog.RecordKey] == "" {
		old := w.head
		for steps := random.IntN(12); steps > 0 && old.parent != nil; steps-- {
			old = old.parent
		}
		w.point(old)
	}
}

func (w *world) checkRepair(counts *tally) (goOn bool, err error) {
	pointer, writes := w.head, w.catalog.writes
	behind := w.provablyBehind()
	provable := w.provable()
	var wasCommitted []*commit
	for _, c := range w.all {
		if c.committed {
			wasCommitted = append(wasCommitted, c)
		}
	}
	report := w.repair(Options{})

	if w.readable(pointer) {
		if report.Summary.Healthy != 1 || w.catalog.writes != writes {
			return false, fmt.Errorf("a healthy table came to %+v", report)
		}
		// A restored database that goes on being written to is a fork with no record, which has its own test.
		return !slices.ContainsFunc(wasCommitted, func(c *commit) bool { return c.parent == pointer }), nil
	}
	result := report.Tables[0]
	if result.Outcome != Repaired {
		counts.refused[result.Reason]++
		switch {
		case result.Outcome != Refused || w.catalog.writes != writes:
			return false, fmt.Errorf("came to %+v", result)
		case pointer.parent != nil && w.verifies(pointer.parent) && result.Reason != CatalogBehind:
			return false, fmt.Errorf("refused, though the previous file verifies: %+v", result)
		}
		return false, nil
	}

	target := w.all[result.To]
	isRight := slices.Contains(wasCommitted, target) && pointer.descendsFrom(target)
	switch {
	case target.uuid != pointer.uuid:
		return false, fmt.Errorf("took another table's file: %+v", result)
	case !w.verifies(target):
		return false, fmt.Errorf("took a file that does not verify: %+v", result)
	case behind:
		return false, fmt.Errorf("rolled back a catalog that is behind: %+v", result)
	case provable != nil && (provable.version > target.version || provable.version == target.version && provable != target):
		return false, fmt.Errorf("passed over %s: %+v", provable.location, result)
	case result.Proof == Proven && !isRight:
		return false, fmt.Errorf("called proven what is no committed ancestor: %+v", result)
	case result.Proof == Proven:
		counts.proven++
	default:
		if counts.inferred++; !isRight {
			counts.wrong++
		}
	}
	return isRight, nil
}

// named reports whether a readable file that passes a test has c in its log.
func (w *world) named(c *commit, test func(*commit) bool) bool {
	for _, witness := range w.all {
		if w.readable(witness) && test(witness) && slices.Contains(witness.log, c) {
			return true
		}
	}
	return false
}

// provable returns the newest ancestor that verifies, and that the catalog or a readable file on or
// beside the pointer's line names.
func (w *world) provable() *commit {
	for c := w.head.parent; c != nil; c = c.parent {
		if w.verifies(c) && (c == w.head.parent || w.named(c, func(witness *commit) bool { return w.head.descendsFrom(witness.parent) })) {
			return c
		}
	}
	return nil
}

// provablyBehind reports whether a file's log shows a commit after the pointer, with no repair since.
func (w *world) provablyBehind() bool {
	for _, c := range w.all {
		if c.parent == w.head && w.catalog.writes == 0 && w.named(c, func(witness *commit) bool { return slices.Contains(witness.log, w.head) }) {
			return true
		}
	}
	return false
}

func (w *world) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "log length %d, prunes %t, parameters %v\n", w.logLength, w.prunes, w.catalog.table.Parameters)
	for _, c := range slices.SortedFunc(maps.Values(w.all), func(a, b *commit) int { return a.written.Compare(b.written) }) {
		parent := ""
		if c.parent != nil {
			parent = c.parent.location[len(folder):]
		}
		fmt.Fprintf(&text, "%s %s at %d on %s committed=%t there=%t readable=%t verifies=%t\n", c.uuid, c.location[len(folder):],
			c.written.Unix()%10000, parent, c.committed, w.store.files[c.location] != nil, w.readable(c), w.verifies(c))
	}
	return text.String()
}
