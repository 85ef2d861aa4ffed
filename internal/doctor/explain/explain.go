// Package explain names the likely cause of an error that StarRocks, Trino or Spark printed.
//
// A log can hold any secret, so none of its text is repeated: only our own phrases, their line
// numbers, and a metastore's address or a table's name that fits a strict pattern.
package explain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"hms-operator.io/hms-operator/internal/doctor"
)

// MaxInput is the longest log that is read.
const MaxInput = 32 << 20

// Engine is a query engine.
type Engine string

// The engines.
const (
	StarRocks Engine = "StarRocks"
	Trino     Engine = "Trino"
	Spark     Engine = "Spark"
)

var engineMarks = []struct {
	engine Engine
	marks  []string
}{
	{StarRocks, []string{"com.starrocks.", "starrocks-", "error 1064 (", "error 5502 ("}},
	{Trino, []string{"io.trino.", "io.prestosql.", "trinoexception", "trinoexternalerror", "hive_metastore_error", "failed connecting to hive metastore"}},
	{Spark, []string{"org.apache.spark.", "pyspark", "spark-sql"}},
}

// Explanation holds the likeliest cause first.
type Explanation struct {
	// Engine is empty when the text does not show it.
	Engine   Engine    `json:"engine,omitempty"`
	Findings []Finding `json:"findings"`
}

// Finding is one cause that the text points to.
type Finding struct {
	Class doctor.Class `json:"class"`
	Cause doctor.Cause `json:"cause"`
	// Matched is the phrase that was found, and Line the first line that has it.
	Matched string `json:"matched"`
	Line    int    `json:"line"`
	Meaning string `json:"meaning"`
	Fix     string `json:"fix"`
	// Next is the command to run.
	Next     string    `json:"next"`
	Settings []Setting `json:"settings,omitempty"`
}

// Setting is what to change in an engine.
type Setting struct {
	Engine Engine `json:"engine"`
	Advice string `json:"advice"`
}

// Read explains a log.
func Read(log io.Reader) (*Explanation, error) {
	text, err := io.ReadAll(io.LimitReader(log, MaxInput+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxInput:
		return nil, fmt.Errorf("the input is longer than %d MiB: give the part around the error, as with `tail -n 5000`", MaxInput>>20)
	case bytes.HasPrefix(text, []byte{0x1f, 0x8b}):
		return nil, errors.New("the input is compressed: pass it through zcat")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the input is empty: pipe the error or the log into this command")
	}
	return Text(string(text)), nil
}

// Text explains an error or a log.
func Text(log string) *Explanation {
	log = strings.ToLower(log)
	explanation := &Explanation{Findings: []Finding{}}
	for _, candidate := range engineMarks {
		if slices.ContainsFunc(candidate.marks, func(mark string) bool { return strings.Contains(log, mark) }) {
			explanation.Engine = candidate.engine
			break
		}
	}
	// A line belongs to the first rule that it fits.
	taken, address := map[int]bool{}, firstGroup(metastoreAddress, log, "HOST:9083")
	for _, r := range rules {
		if r.vague && len(explanation.Findings) > 0 || r.follows != "" && explanation.has(r.follows) {
			continue
		}
		for _, phrase := range r.phrases {
			start, line := find(log, phrase, taken)
			if start < 0 {
				continue
			}
			if !explanation.has(r.cause) {
				finding := r.finding(explanation.Engine, nextCommand(r.next, address, line))
				finding.Matched, finding.Line = phrase, 1+strings.Count(log[:start], "\n")
				explanation.Findings = append(explanation.Findings, finding)
			}
		}
	}
	return explanation
}

func (e *Explanation) has(cause doctor.Cause) bool {
	return slices.ContainsFunc(e.Findings, func(finding Finding) bool { return finding.Cause == cause })
}

// find takes every free line that holds all parts of a phrase, and returns the first, with its offset.
func find(log, phrase string, taken map[int]bool) (firstStart int, firstLine string) {
	parts := strings.Split(strings.ToLower(phrase), gap)
	firstStart = -1
	for from := 0; from < len(log); {
		hit := strings.Index(log[from:], parts[0])
		if hit < 0 {
			break
		}
		start := from + strings.LastIndexByte(log[from:from+hit], '\n') + 1
		line, _, _ := strings.Cut(log[start:], "\n")
		if !taken[start] && !slices.ContainsFunc(parts[1:], func(part string) bool { return !strings.Contains(line, part) }) {
			if taken[start] = true; firstStart < 0 {
				firstStart, firstLine = start, line
			}
		}
		from = start + len(line) + 1
	}
	return firstStart, firstLine
}

func (r rule) finding(engine Engine, next string) Finding {
	finding := Finding{Class: r.class, Cause: r.cause, Meaning: r.meaning, Fix: cmp.Or(r.fix, r.cause.Fix()), Next: next}
	for _, setting := range r.settings {
		if engine == "" || setting.Engine == engine {
			finding.Settings = append(finding.Settings, setting)
		}
	}
	return finding
}

var (
	// Nothing with an @ after it is taken, since that would be a user and a password.
	metastoreAddress = regexp.MustCompile(`(?:thrift://|hive metastore: \[)([a-z0-9][a-z0-9._-]{0,252}:\d{2,5})(?:[,/\]"');][^\s@]*)?(?:\s|$)`)
	tableName        = regexp.MustCompile(`(?:location for table|waiting for lock on(?: table)?) (\w{1,128}\.\w{1,256})(?:[\s.]|$)`)
)

func firstGroup(pattern *regexp.Regexp, text, placeholder string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return placeholder
}

func nextCommand(template, address, line string) string {
	return strings.NewReplacer("$metastore", "--metastore thrift://"+address, "$table", firstGroup(tableName, line, "DATABASE.TABLE")).Replace(template)
}
