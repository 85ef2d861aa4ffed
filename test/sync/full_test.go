//go:build e2e && full

package sync

import "testing"

func TestFullRandomChangesByTheLog(t *testing.T) { randomRun(t, hive3WithLog(), 1000, 2) }

func TestFullRandomChangesByPolling(t *testing.T) {
	m := hive4()
	randomRun(t, m, 1000, 2, m.bySQL()...)
}
