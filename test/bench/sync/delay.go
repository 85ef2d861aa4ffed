//go:build bench

package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"hms-operator.io/hms-operator/test/bench/table"
	"hms-operator.io/hms-operator/test/fixture"
)

// change is visible once the target's table of that name has so many columns. A dropped one has none.
type change struct {
	table     string
	columns   int
	committed time.Time
}

// change creates, widens, renames and drops in turn.
func (l *lake) change(i int) change {
	name := fmt.Sprint("t", i)
	table := l.table(name)
	switch i % 4 {
	case 0:
		table.Name = "new_" + name
		l.Create(table)
	case 1:
		table.Columns = append(table.Columns, fixture.Columns("added int")...)
		l.Alter("bench", name, table)
	case 2:
		table.Name = "renamed_" + name
		l.Alter("bench", name, table)
	default:
		l.Drop("bench", name)
		table.Columns = nil
	}
	return change{"bench." + table.Name, len(table.Columns), time.Now()}
}

func (b *bench) measureDelay(l *lake, how string) {
	log.Printf("making %d changes, to be seen %s", *changes, how)
	target := b.newTarget()
	defer b.mirror(l, target)()

	made, calls := make(chan change, *changes), make([]time.Duration, *changes)
	go func() {
		for i := range calls {
			time.Sleep(rand.N(150 * time.Millisecond))
			started := time.Now()
			made <- l.change(i)
			calls[i] = time.Since(started)
		}
	}()
	var waiting []change
	var delays []time.Duration
	for ; len(delays) < *changes; time.Sleep(20 * time.Millisecond) {
		for len(made) > 0 {
			waiting = append(waiting, <-made)
		}
		waiting = slices.DeleteFunc(waiting, func(c change) bool {
			var columns int
			fixture.Check(target.DB.QueryRow(`SELECT count(*) FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0`, c.table).Scan(&columns))
			if columns == c.columns {
				delays = append(delays, time.Since(c.committed))
			} else if time.Since(c.committed) > time.Minute {
				log.Panicf("%s has %d columns after a minute, not %d", c.table, columns, c.columns)
			}
			return columns == c.columns
		})
	}
	table.Row(fmt.Sprintf("Commit to visible among %d tables, %s", *tables, how), "median "+seconds(percentile(delays, 50)),
		"Hive's own DDL call: median "+seconds(percentile(calls, 50)), "p99 "+seconds(percentile(delays, 99)), "p99 under 2 s", percentile(delays, 99) < 2*time.Second)
}
