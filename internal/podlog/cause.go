// Package podlog is how a pod tells the manager what it found: in lines of its log.
//
// The manager talks only to the Kubernetes API, and these pods hold no API token, so a log is the
// one channel between them that needs no further right.
package podlog

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
)

const causeMarker = "not ready"

// Cause is why a pod cannot do its work.
type Cause struct {
	Reason  string `json:"reason"`
	Message string `json:"cause"`
}

func (c *Cause) Error() string { return c.Message }

// Log writes the cause to a logger that writes JSON.
func (c *Cause) Log(log *slog.Logger) { log.Warn(causeMarker, "reason", c.Reason, "cause", c.Message) }

// LastCause finds the newest cause in the end of a log, or returns nil.
func LastCause(log string) *Cause {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		var entry struct {
			Cause
			Marker string `json:"msg"`
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Marker == causeMarker {
			return &entry.Cause
		}
	}
	return nil
}
