package gateway

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// table holds the open sessions.
type table struct {
	mutex  sync.Mutex
	all    map[*session]struct{}
	byHost map[string]int
}

func (t *table) list() []*session {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Collect(maps.Keys(t.all))
}

// admit adds a session. A full table first gives up its most expendable one, so that connections
// which do nothing cannot keep a client out.
func (t *table) admit(s *session, limit int) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for len(t.all) >= limit {
		victim, seen := t.victim(limit)
		if victim == nil {
			return false
		}
		if victim.closeIf(func(now state) reason {
			if now != seen {
				return "" // it has come to life
			}
			return evicted
		}) {
			t.drop(victim)
		}
	}
	t.all[s] = struct{}{}
	t.byHost[s.host]++
	s.metrics.connections.Inc()
	return true
}

// victim picks by rank, then from the host with the most connections, then the longest quiet.
func (t *table) victim(limit int) (victim *session, seen state) {
	unproven := 0
	for s := range t.all {
		if !s.current().proven {
			unproven++
		}
	}
	now, best := time.Now(), 0
	for s := range t.all {
		state := s.current()
		rank := state.expendable(now, unproven > limit/10)
		if rank > best || rank == best && rank > 0 &&
			cmp.Or(cmp.Compare(t.byHost[s.host], t.byHost[victim.host]), seen.since.Compare(state.since)) > 0 {
			victim, seen, best = s, state, rank
		}
	}
	return victim, seen
}

func (t *table) remove(s *session) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if _, there := t.all[s]; there {
		t.drop(s)
	}
}

func (t *table) drop(s *session) {
	delete(t.all, s)
	if t.byHost[s.host]--; t.byHost[s.host] == 0 {
		delete(t.byHost, s.host)
	}
	s.metrics.connections.Dec()
}
