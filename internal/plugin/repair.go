package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/pause"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/internal/resources"
)

// Repair makes an IcebergTableRepair and returns its report. The resource stays, as the record of
// the run. One that has not ended is deleted, so that it cannot write later with nobody watching.
// If the run failed in part, there is both a report and an error.
func (c *Cluster) Repair(
	ctx context.Context, metastore *hmsv1.HiveMetastore, globs []string, options hmsv1.RepairOptions, startLimit time.Duration,
) (*repair.Report, error) {
	resource := &hmsv1.IcebergTableRepair{
		Spec: hmsv1.IcebergTableRepairSpec{MetastoreRef: &hmsv1.LocalReference{Name: metastore.Name}, Tables: globs, RepairOptions: options},
	}
	kind, effect := "repair", "writes to"
	if resource.Spec.IsDryRun() {
		kind, effect = "audit", "only reads"
	}
	stem := strings.TrimRight(metastore.Name[:min(len(metastore.Name), 40)], "-")
	resource.ObjectMeta = metav1.ObjectMeta{Namespace: c.Namespace, GenerateName: stem + "-" + kind + "-"}
	if err := c.Create(ctx, resource); err != nil {
		return nil, err
	}
	c.tell("Created the IcebergTableRepair %s, which %s %s/%s at %s.", resource.Name, effect, c.Namespace, metastore.Name, c.Server)
	run, err := c.awaitRun(ctx, resource.Name, startLimit)
	if err != nil {
		if removal := c.remove(ctx, resource); removal != nil {
			return nil, fmt.Errorf("%w. %s goes on, since it could not be deleted: %w", err, resource.Name, removal)
		}
		return nil, fmt.Errorf("%w. %s was deleted, which stops it; a table that it had already repaired stays repaired", err, resource.Name)
	}
	report, err := c.Report(ctx, resource.Name, run.Number)
	if err == nil && run.Phase == hmsv1.PhaseFailed {
		err = errors.New(run.Message)
	}
	return report, err
}

func (c *Cluster) awaitRun(ctx context.Context, name string, startLimit time.Duration) (hmsv1.RepairRun, error) {
	var resource hmsv1.IcebergTableRepair
	for begun, started := time.Now(), false; ; {
		if err := c.Get(ctx, c.key(name), &resource); apierrors.IsNotFound(err) {
			return hmsv1.RepairRun{}, err
		} else if err != nil && ctx.Err() == nil {
			c.tell("Waiting for the API server: %v", err) // the run goes on without it
		}
		status := resource.Status
		ready := readiness(status.CommonStatus)
		started = started || c.hasRunningPod(ctx, name)
		switch {
		case len(status.History) > 0:
			return status.History[0], nil
		case status.Phase == hmsv1.PhaseFailed:
			return hmsv1.RepairRun{}, errors.New(ready.Message)
		case !started && time.Since(begun) > startLimit:
			return hmsv1.RepairRun{}, fmt.Errorf("no pod ran within %s: %s", startLimit, ready.Message)
		case status.Phase != "":
			c.tell("%s: %s", status.Phase, ready.Message)
		}
		if pause.For(ctx, pollInterval) != nil {
			return hmsv1.RepairRun{}, errors.New("interrupted")
		}
	}
}

// hasRunningPod gives the benefit of the doubt to a user who may not list pods.
func (c *Cluster) hasRunningPod(ctx context.Context, repair string) bool {
	pods, err := c.pods(ctx, map[string]string{resources.RepairLabel: repair})
	return apierrors.IsForbidden(err) || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending })
}
