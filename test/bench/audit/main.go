//go:build bench

// Command audit measures the audit beside its baselines, in one run on the same servers, and prints
// a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"hms-operator.io/hms-operator/test/bench/table"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

var (
	tables = flag.Int("tables", 10_000, "tables in the smaller catalog; the larger has ten times as many")
	files  = flag.Int("files", 439_363, "metadata files of the large table")
)

func main() {
	flag.Parse()
	servers := fixture.Must(rig.New())
	defer servers.Close()
	l := startLake(servers)
	table.Header()
	measureCatalog(l)
	measureFolder(l)
}

func measureCatalog(l *lake) {
	log.Printf("making %d tables", *tables)
	l.growTo(*tables)
	l.fetchInBulk() // warms the JVM

	bySQL, bare := medians(5, func() { l.auditAll(l.bySQL()) }, l.queryAndGet)
	byThrift, bulk := medians(3, func() { l.auditAll(l.byThrift()) }, l.fetchInBulk)
	loop := l.pyicebergLoop()
	work := fmt.Sprintf("%d tables", *tables)
	faster(work+" by SQL", bySQL, "PyIceberg loop", loop, 40)
	within(work+" by SQL", bySQL, "one query and bare GETs", bare, 1.5)
	faster(work+" over Thrift", byThrift, "PyIceberg loop", loop, 4)
	within(work+" over Thrift", byThrift, "bulk fetch alone", bulk, 1.2)

	log.Printf("making %d tables", 10**tables)
	l.growTo(10 * *tables)
	work = fmt.Sprintf("%d tables", 10**tables)
	for _, path := range []struct {
		name    string
		flags   []string
		smaller time.Duration
		runs    int
	}{{" by SQL", l.bySQL(), bySQL, 3}, {" over Thrift", l.byThrift(), byThrift, 1}} {
		var peak int64
		larger, _ := medians(path.runs, func() { peak = max(peak, l.auditAll(path.flags)) }, func() {})
		within(work+path.name, larger, "a tenth as many", path.smaller, 11)
		table.Row(work+path.name+", memory", fmt.Sprintf("%d MB", peak/1e6), "", "", "under 150 MB", peak < 150e6)
	}
}

func measureFolder(l *lake) {
	log.Printf("making a table of %d metadata files", *files)
	l.brokenTable("folders.small", 10)
	l.brokenTable("folders.large", *files)
	large, small := medians(15, func() { l.audit("folders.large", 1, 1, l.bySQL()...) }, func() { l.audit("folders.small", 1, 1, l.bySQL()...) })
	work := fmt.Sprintf("One table of %d files", *files)
	within(work, large, "one of 10 files", small, 2)
	requests := l.countRequests("folders.large")
	table.Row(work+", store requests", fmt.Sprint(requests), fmt.Sprintf("one of 10 files: %d", l.countRequests("folders.small")), "", "at most 10", requests <= 10)
}

// medians runs the two in turn, so that both meet the same moods of the machine.
func medians(runs int, ours, baseline func()) (time.Duration, time.Duration) {
	var times [2][]time.Duration
	for range runs {
		for i, work := range []func(){ours, baseline} {
			started := time.Now()
			work()
			times[i] = append(times[i], time.Since(started))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][runs/2], times[1][runs/2]
}

func faster(work string, ours time.Duration, baselineName string, baseline time.Duration, target float64) {
	ratio := baseline.Seconds() / ours.Seconds()
	table.Row(work, seconds(ours), baselineName+": "+seconds(baseline), fmt.Sprintf("%.1f times as fast", ratio), fmt.Sprintf("%g or more", target), ratio >= target)
}

func within(work string, ours time.Duration, baselineName string, baseline time.Duration, target float64) {
	ratio := ours.Seconds() / baseline.Seconds()
	table.Row(work, seconds(ours), baselineName+": "+seconds(baseline), fmt.Sprintf("%.2f times as long", ratio), fmt.Sprintf("at most %g", target), ratio <= target)
}

func seconds(duration time.Duration) string { return fmt.Sprintf("%.3g s", duration.Seconds()) }
