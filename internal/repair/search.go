package repair

import (
	"context"
	"slices"
	"time"
)

// pick is a file to try as the target.
type pick struct {
	*file
	proof Proof
	// doubt refuses the table if this file, or one of its rivals, turns out to verify.
	doubt  *stop
	rivals []*file
}

// searchBelow finds by listing the next file to try, under one whose parent nothing names.
// It returns no file when there is none down to floor.
func (h *history) searchBelow(ctx context.Context, cursor *file, floor int64, eligible func(*file, identity) bool) (pick, error) {
	for below := cursor.Version; below > floor; {
		if cursor.Version <= h.pointer.Version && below <= h.listedFrom {
			if _, err := h.listBlock(ctx, below-1, searchBlock); err != nil {
				return pick{}, err
			}
		}
		lowest := max(floor, min(h.listedFrom, below-1))
		if err := h.link(ctx, min(h.listedFrom, lowest)); err != nil {
			return pick{}, err
		}
		if cursor.parent != nil {
			return pick{file: cursor.parent, proof: Proven}, nil
		}
		table, err := h.identify()
		if err != nil {
			return pick{}, err
		}
		live := slices.DeleteFunc(h.numbered(), func(f *file) bool { return !table.owns(f) || h.abandoned(f) })
		for _, f := range live {
			if f.Version >= below || f.Version < lowest || !f.listed || !eligible(f, table) {
				continue
			}
			return h.decide(live, f, table, eligible), nil
		}
		below = lowest
	}
	return pick{}, nil
}

// decide chooses among the files that share a version with found. It reads nothing.
func (h *history) decide(live []*file, found *file, table identity, eligible func(*file, identity) bool) pick {
	version := found.Version
	peers := slices.DeleteFunc(slices.Clone(live), func(f *file) bool { return f.Version != version })
	committed, _ := partition(peers, func(f *file) bool { return f.committed })
	present, _ := partition(peers, func(f *file) bool { return f.listed })

	chosen := pick{file: present[0], proof: Inferred}
	if len(committed) > 0 {
		chosen = pick{file: committed[0], proof: Proven}
	}
	switch {
	case len(committed) == 0 && len(present) > 1:
		chosen.doubt = refuse(Ambiguous, "%d files have version %d, and nothing proves which was committed", len(present), version)
	case forked(live, chosen.file) || !eligible(chosen.file, table):
		chosen.doubt = refuse(Ambiguous, "the table's history forks, as after a rollback by hand, and nothing shows which side version %d is on", version)
	case h.predatesTable(chosen.file, table):
		chosen.doubt = refuse(UnknownIdentity, "the newest file that is left (%s) is older than the table's entry in the catalog (%s), so it may be a dropped table's",
			chosen.written.UTC().Format(time.RFC3339), h.table.Created.UTC().Format(time.RFC3339))
	}
	if chosen.doubt != nil {
		chosen.rivals = present
	}
	return chosen
}

// forked reports signs that a file may be on a branch that was given up with no record.
func forked(live []*file, candidate *file) bool {
	line := map[*file]bool{}
	oldest := candidate.Version
	for ancestor := range candidate.line() {
		line[ancestor], oldest = true, min(oldest, ancestor.Version)
	}
	committedAt := map[int64]bool{}
	for _, f := range live {
		if f.committed && f.Version >= candidate.Version {
			if committedAt[f.Version] {
				return true
			}
			committedAt[f.Version] = true
		}
		// On one line, no file of an earlier version is written later. A loser can be, by a little.
		if !line[f] && f.described && candidate.described && f.Version >= oldest && f.Version <= candidate.Version {
			if later := f.written.Sub(candidate.written); later > clockSkew || later > 0 && f.committed {
				return true
			}
		}
	}
	return false
}

// follows reports whether a newer file descends from the pointer, or would but for pruned files between.
func (h *history) follows(f *file, table identity) bool {
	if f.Version <= h.pointer.Version || !f.described || !table.owns(f) || h.abandoned(f) || h.predatesTable(f, table) {
		return false
	}
	for ancestor := range f.line() {
		if ancestor.Naming != h.pointer.Naming || ancestor.Version <= h.pointer.Version {
			return ancestor == h.pointer
		}
	}
	for ancestor := range h.pointer.line() {
		if ancestor.described && f.written.Before(ancestor.written.Add(-clockSkew)) {
			return false
		}
	}
	return true
}

// newerFiles returns the known files that follow the pointer, newest first.
func (h *history) newerFiles(ctx context.Context) ([]*file, error) {
	files := h.numbered()
	if !slices.ContainsFunc(files, func(f *file) bool { return f.listed && f.Version > h.pointer.Version }) {
		return nil, nil
	}
	if err := h.link(ctx, h.pointer.Version+1); err != nil {
		return nil, err
	}
	table, err := h.identify()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(h.numbered(), func(f *file) bool { return !h.follows(f, table) }), nil
}
