package publish

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"hms-operator.io/hms-operator/internal/metasync"
)

// lostTables counts the drops that leave no table under their name.
func lostTables(events []*metasync.Event, seen *picture) (lost int) {
	for _, event := range events {
		if event.Type == metasync.Drop && seen.tables[event.Table.Name()] == nil {
			lost++
		}
	}
	return lost
}

// approvalToken stays the same while events are held back, and is never asked for again.
func approvalToken(published map[string]*metasync.Event) string {
	digest := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(published)) {
		fmt.Fprintln(digest, key, published[key].Time.UnixMilli())
	}
	return fmt.Sprintf("drop-%.5x", digest.Sum(nil))
}
