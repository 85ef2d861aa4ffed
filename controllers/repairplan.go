package controllers

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/resources"
)

func nextRun(repair *hmsv1.IcebergTableRepair) int64 {
	if len(repair.Status.History) == 0 {
		return 1
	}
	return repair.Status.History[0].Number + 1
}

func lastRunIsCurrent(repair *hmsv1.IcebergTableRepair) bool {
	return len(repair.Status.History) > 0 && repair.Status.History[0].SpecDigest == resources.SpecDigest(repair)
}

// planNextRun reports whether a run is due now, and notes when the schedule next asks for one.
func planNextRun(repair *hmsv1.IcebergTableRepair, now time.Time) (due bool, err error) {
	spec, status := repair.Spec, &repair.Status
	status.NextScheduleTime = nil
	asked := repair.Annotations[hmsv1.RerunAnnotation]
	rerun := asked != "" && asked != status.LastHandledRerun
	if spec.Schedule == "" {
		return !spec.Suspend && (rerun || !lastRunIsCurrent(repair)), nil
	}

	zone, err := time.LoadLocation(cmp.Or(spec.TimeZone, "UTC"))
	if err != nil {
		return false, newState(stalled, "InvalidSpec", "spec.timeZone %q is unknown: use a name such as Europe/Paris", spec.TimeZone)
	}
	schedule, err := cron.ParseStandard(strings.TrimSpace(spec.Schedule))
	if err != nil {
		return false, newState(stalled, "InvalidSpec", "spec.schedule is no cron expression (%v): write it as in '17 * * * *'", err)
	}
	// Times that passed during a run are skipped. Those that passed with no run make one run, late.
	since := repair.CreationTimestamp.Time
	if len(status.History) > 0 {
		since = status.History[0].CompletionTime.Time
	}
	next := schedule.Next(since.In(zone))
	if next.IsZero() {
		return false, newState(stalled, "InvalidSpec", "spec.schedule %q names a day that never comes", spec.Schedule)
	}
	if spec.Suspend {
		return false, nil
	}
	if due = rerun || !next.After(now); !due {
		status.NextScheduleTime = &metav1.Time{Time: next}
	}
	return due, nil
}

// atRest sets the phase of a repair with no run going on or due, and returns its state.
func atRest(repair *hmsv1.IcebergTableRepair) *state {
	status := &repair.Status
	switch {
	case repair.Spec.Suspend && (repair.Spec.Schedule != "" || !lastRunIsCurrent(repair)):
		status.Phase = hmsv1.PhaseSuspended
		return newState(ready, "Suspended", "no run starts while spec.suspend is true")
	case len(status.History) == 0:
		status.Phase = hmsv1.PhaseScheduled
		return newState(ready, "Scheduled", "the first run is at %s", status.NextScheduleTime.UTC().Format(time.RFC3339))
	default:
		status.Phase = status.History[0].Phase
		return verdict(repair)
	}
}

// verdict is the state that the last run leaves.
func verdict(repair *hmsv1.IcebergTableRepair) *state {
	last := repair.Status.History[0]
	if last.Phase == hmsv1.PhaseSucceeded {
		return newState(ready, string(last.Phase), "%s", last.Message)
	}
	return newState(stalled, string(last.Phase), "%s", last.Message)
}
