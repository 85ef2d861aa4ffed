//go:build bench

// Command scale measures the manager with many metastores on a real API server, beside a plain
// client, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/test/bench/table"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

var (
	metastores = flag.Int("metastores", 1000, "HiveMetastore resources, half on Derby and half on MySQL")
	unrelated  = flag.Int("unrelated", 10_000, "unrelated Secrets, and as many pods")
	quiet      = flag.Duration("quiet", 5*time.Minute, "how long the manager must write nothing")
)

const (
	// ownMemory leaves out the pages of the program's file, which the kernel shares between processes and can drop.
	ownMemory   = "RssAnon"
	memoryLimit = 100e6
	// noise is how much a Go program's resident memory moves by itself.
	noise = 1.1
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	fixture.Must(rig.Binary()) // before any clock starts
	work := fmt.Sprintf("%d metastores", *metastores)
	table.Header()
	ours, children := measureManager(work)

	log.Printf("a plain client creates the same %d children, on a new server", len(children))
	c := startCluster()
	defer c.stop()
	started := time.Now()
	c.create(len(children), func(i int) client.Object { return children[i] })
	c.awaitDeployments()
	plain := time.Since(started)
	ratio := ours.Seconds() / plain.Seconds()
	table.Row(work+" converge", fmt.Sprintf("%.3g s", ours.Seconds()), fmt.Sprintf("plain client, %d children: %.3g s", len(children), plain.Seconds()),
		fmt.Sprintf("%.2f times as long", ratio), "at most 2", ratio <= 2)
}

func measureManager(work string) (converged time.Duration, children []client.Object) {
	c := startCluster()
	defer c.stop()
	log.Printf("making %s", work)
	c.createMetastores()

	log.Print("the manager starts")
	started := time.Now()
	m := c.startManager()
	defer func() { m.Stop() }()
	c.awaitMetastores()
	converged = time.Since(started)
	m.awaitIdle()
	reads, writes := m.requests()
	children = c.children()
	each := func(count int) string { return fmt.Sprintf("%.1f", float64(count)/float64(*metastores)) }
	table.Row("Requests for each metastore", each(reads)+" reads, "+each(writes)+" writes", "plain client: "+each(len(children))+" writes", "", "", true)

	log.Printf("nothing changes for %s", *quiet)
	time.Sleep(*quiet)
	_, later := m.requests()
	table.Row(fmt.Sprintf("%s, writes in %s", work, *quiet), fmt.Sprint(later-writes), "", "", "0", later == writes)
	alone, resident := m.memory(ownMemory), m.memory("VmRSS")
	table.Row(work+", own memory ("+ownMemory+")", megabytes(alone), "", "", "under 100 MB", alone < memoryLimit)
	table.Row("With the mapped pages of the program's file (VmRSS)", megabytes(resident), "", "peak "+megabytes(m.memory("VmHWM")), "under 100 MB", resident < memoryLimit)

	log.Printf("making %d unrelated Secrets and pods", *unrelated)
	c.createUnrelated()
	crowded := func(when string) {
		m.awaitIdle()
		now := m.memory(ownMemory)
		table.Row(fmt.Sprintf("Own memory %s %d unrelated Secrets and as many pods", when, *unrelated), megabytes(now), "without them: "+megabytes(alone),
			fmt.Sprintf("%.2f times as much", now/alone), fmt.Sprintf("under 100 MB, and at most %g", noise), now < memoryLimit && now <= noise*alone)
	}
	crowded("after adding")
	m.Stop()
	m = c.startManager()
	crowded("after a restart among")
	_, writes = m.requests()
	table.Row(work+", writes after a restart", fmt.Sprint(writes), "", "", "0", writes == 0)
	return converged, children
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }
