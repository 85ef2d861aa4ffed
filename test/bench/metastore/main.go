//go:build bench

// Command metastore measures a HiveMetastore's pod beside the same Hive started by hand, in one run
// on one MySQL server, and prints a Markdown table. It runs under hack/cluster.sh.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"hms-operator.io/hms-operator/internal/thriftwire"
	"hms-operator.io/hms-operator/test/bench/table"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

var (
	partitions = flag.Int("partitions", 10_000, "partitions of the table")
	clients    = flag.Int("clients", 4, "connections that call at once")
	starts     = flag.Int("starts", 3, "starts of each kind")
	rounds     = flag.Int("rounds", 15, "rounds, in each of which every contender has a turn")
	turn       = flag.Duration("turn", 2*time.Second, "length of a turn")
	warmUp     = flag.Duration("warm-up", 80*time.Second, "how long each JVM is warmed up for get_table_req; a quarter of it for get_partitions")
)

type call func(context.Context, *thriftwire.Client) error

func main() {
	flag.Parse()
	servers := fixture.Must(rig.New())
	defer servers.Close()
	s := newStage(servers)
	table.Header()
	measureStart(s)
	measureCalls(s)
}

func measureStart(s *stage) {
	var ours, byHand, ratios []float64
	for i := range *starts {
		database := s.database(fmt.Sprint("ours", i))
		started := time.Now()
		s.startPod(database.Name, database, "")
		ours = append(ours, time.Since(started).Seconds())
		kubectl("", "delete", "hivemetastore", database.Name, "--cascade=foreground")

		database = s.database(fmt.Sprint("hand", i))
		started = time.Now()
		stock := s.startByHand(database)
		byHand = append(byHand, time.Since(started).Seconds())
		fixture.Check(stock.Stop())
		ratios = append(ratios, ours[i]/byHand[i])
	}
	log.Printf("starts: ours %.1f, by hand %.1f", ours, byHand)
	table.Row("From apply to the first answer, on an empty database", fmt.Sprintf("%.1f s", median(ours)), fmt.Sprintf("schema tool and server by hand: %.1f s", median(byHand)),
		spread(ratios, "times as long"), "at most 1.25", median(ratios) <= 1.25)
}

// measureCalls puts the gateway before a Hive that is also called directly, since two JVMs differ by
// more than the gateway costs.
func measureCalls(s *stage) {
	database := s.database("shared")
	ours := s.startPod("ours", database, "")
	fixture.MakePartitionedTable(ours, database, *partitions)
	stock := s.startStock(database)
	direct := s.startPod("direct", database, "gateway: {enabled: false}")
	gateway := fixture.Must(s.servers.Gateway(direct)).Addr

	for _, work := range []struct {
		name   string
		warmUp time.Duration
		call   call
	}{
		{"`get_table_req`", *warmUp, fixture.GetTable},
		{fmt.Sprintf("`get_partitions` of %d", *partitions), *warmUp / 4, func(ctx context.Context, client *thriftwire.Client) error {
			return fixture.GetPartitions(ctx, client, *partitions)
		}},
	} {
		log.Print("warming up ", work.name)
		// In turns, since a pod that waited for minutes would give its heap back.
		for range work.warmUp / *turn {
			for _, address := range []string{ours, stock, direct} {
				rate(address, work.call, *turn)
			}
		}
		compare(work.name, work.call, ours, "stock settings", stock, 1)
		compare(work.name+" through the gateway", work.call, gateway, "the same Hive directly", direct, 0.95)
	}
}

// compare lets the two take turns, and swaps their order each round, so that drift cancels.
func compare(work string, call call, ours, baselineName, baseline string, target float64) {
	rates := map[string][]float64{}
	var ratios []float64
	order := []string{ours, baseline}
	for round := range *rounds {
		for _, address := range order {
			rates[address] = append(rates[address], rate(address, call, *turn))
		}
		slices.Reverse(order)
		ratios = append(ratios, rates[ours][round]/rates[baseline][round])
	}
	table.Row(work, fmt.Sprintf("%.3g a second", median(rates[ours])), fmt.Sprintf("%s: %.3g", baselineName, median(rates[baseline])),
		spread(ratios, "times as fast"), fmt.Sprintf("%g or more", target), median(ratios) >= target)
}

// rate returns calls a second. Every call that starts in time is finished and counted.
func rate(address string, call call, length time.Duration) float64 {
	ctx := context.Background()
	connections := make([]*thriftwire.Client, *clients)
	for i := range connections {
		connections[i] = fixture.Must(thriftwire.Dial(ctx, address))
		defer connections[i].Close()
		fixture.Check(fixture.GetTable(ctx, connections[i])) // a connection's first call sets up its thread
	}
	counts := make([]int, len(connections))
	var group sync.WaitGroup
	started := time.Now()
	for i, client := range connections {
		group.Go(func() {
			for ; time.Since(started) < length; counts[i]++ {
				fixture.Check(call(ctx, client))
			}
		})
	}
	group.Wait()
	total := 0
	for _, count := range counts {
		total += count
	}
	return float64(total) / time.Since(started).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func spread(ratios []float64, words string) string {
	return fmt.Sprintf("%.2f %s (%.2f to %.2f)", median(ratios), words, slices.Min(ratios), slices.Max(ratios))
}
