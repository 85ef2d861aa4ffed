package repair

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/iceberg"
)

// maxCommentLength is the width of COLUMNS_V2.COMMENT in the oldest schemas.
const maxCommentLength = 255

// changeTo returns the edit that makes a table consistent with a target, and touches nothing else.
func changeTo(table *catalog.Table, chosen *target) catalog.Change {
	change := catalog.Change{Parameters: map[string]string{catalog.PointerKey: chosen.location, catalog.PreviousKey: ""}}
	if chosen.parent != nil {
		change.Parameters[catalog.PreviousKey] = chosen.parent.location
	}
	// Each writer keeps its own choice of these, so only those that are there are put right.
	for key, value := range chosen.metadata.HiveParameters() {
		if current, kept := table.Parameters[key]; kept && current != value {
			if value = asciiJSON(value); len(value) > iceberg.MaxParameterLength {
				value = ""
			}
			change.Parameters[key] = value
		}
	}
	change.Columns, _ = columnsFor(table, chosen.metadata)
	if table.ViewText != "" && table.ViewText != chosen.metadata.SQL {
		change.ViewText = chosen.metadata.SQL
	}
	return change
}

// columnsFor returns the target's columns, or none if the table has them already.
func columnsFor(table *catalog.Table, metadata *iceberg.Metadata) ([]catalog.Column, error) {
	wanted, err := metadata.HiveColumns()
	if err != nil {
		return nil, err
	}
	columns := make([]catalog.Column, len(wanted))
	for i, column := range wanted {
		comment := []rune(column.Comment)
		columns[i] = catalog.Column{Name: column.Name, Type: column.Type, Comment: string(comment[:min(len(comment), maxCommentLength)])}
		existing := slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, column.Name) })
		if existing >= 0 && (column.Type == "" || iceberg.SameHiveType(table.Columns[existing].Type, column.Type)) {
			columns[i] = table.Columns[existing]
		}
		if columns[i].Type == "" {
			return nil, fmt.Errorf("column %q has a type that Hive lacks", column.Name)
		}
	}
	if slices.Equal(columns, table.Columns) {
		return nil, nil
	}
	return columns, nil
}

// reverse returns the edit that takes a change back.
func reverse(table *catalog.Table, change catalog.Change) catalog.Change {
	back := catalog.Change{Parameters: map[string]string{}}
	for key := range change.Parameters {
		back.Parameters[key] = table.Parameters[key]
	}
	if len(change.Columns) > 0 {
		back.Columns = table.Columns
	}
	if change.ViewText != "" {
		back.ViewText = table.ViewText
	}
	return back
}

// lossOf tells what going back to a target gives up.
func lossOf(table *catalog.Table, chosen *target, versions int64) *Loss {
	loss := &Loss{Versions: versions, BackToTime: chosen.written.UTC()}
	var keptMs int64
	if current := chosen.metadata.Current; current != nil {
		loss.BackToSnapshot, keptMs = strconv.FormatInt(current.ID, 10), current.TimestampMs
	}
	// Some writers leave these parameters stale, so only a later time shows a lost snapshot.
	if lostMs, err := strconv.ParseInt(table.Parameters["current-snapshot-timestamp-ms"], 10, 64); err == nil && lostMs > keptMs {
		loss.LostSnapshot, loss.LostSnapshotTime = table.Parameters["current-snapshot-id"], time.UnixMilli(lostMs).UTC()
	}
	return loss
}

// streamingWriters leave their position in each snapshot's summary, under a key that starts so.
var streamingWriters = []struct{ keyPrefix, name string }{
	{"flink.max-committed-checkpoint-id", "Flink"},
	{"spark.sql.streaming.epochId", "Spark Structured Streaming"},
	{"kafka.connect.offsets.", "Kafka Connect"},
}

// replayAdvice names a streaming writer, which will not send the lost batches again by itself.
func replayAdvice(table *catalog.Table, chosen *target) []string {
	var kept map[string]string
	if chosen.metadata.Current != nil {
		kept = chosen.metadata.Current.SummaryValues()
	}
	for _, writer := range streamingWriters {
		for key, position := range kept {
			if strings.HasPrefix(key, writer.keyPrefix) {
				return []string{fmt.Sprintf("%s writes this table, and will not resend what was lost: replay it from just after %s=%s.", writer.name, key, position)}
			}
		}
		for key := range iceberg.ParseSummary([]byte(table.Parameters["current-snapshot-summary"])) {
			if strings.HasPrefix(key, writer.keyPrefix) {
				return []string{writer.name + " wrote the lost commit, and will not resend it: replay it from the time that the table went back to."}
			}
		}
	}
	return nil
}
