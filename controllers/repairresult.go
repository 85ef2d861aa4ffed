package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/podlog"
	core "hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/internal/resources"
)

const (
	defaultHistoryLimit = 5
	reportTimeout       = time.Minute
)

func (r repairReconciler) jobPods(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	return r.pods(ctx, job.Namespace, map[string]string{batchv1.ControllerUidLabel: string(job.UID)})
}

// jobCause returns what is wrong with the newest pod of any shard, or nil.
func jobCause(newestFirst []corev1.Pod) *podlog.Cause {
	seen := map[string]bool{}
	var causes []*podlog.Cause
	for _, pod := range newestFirst {
		if shard := pod.Annotations[batchv1.JobCompletionIndexAnnotation]; !seen[shard] {
			seen[shard] = true
			causes = append(causes, podCause(&pod))
		}
	}
	return cmp.Or(causes...)
}

// collect stores the report of a Job that has ended, and puts the run in the status.
func (r repairReconciler) collect(ctx context.Context, repair *hmsv1.IcebergTableRepair, job *batchv1.Job) error {
	pods, err := r.jobPods(ctx, job)
	if err != nil {
		return err
	}
	shards, err := r.readShards(ctx, pods)
	if err != nil && r.now().Sub(endOf(job).LastTransitionTime.Time) < patience {
		return fmt.Errorf("reading the report from the pods of the Job %s: %w", job.Name, err)
	}

	var report *core.Report
	if len(shards) > 0 {
		report = core.Merge(shards...)
		if err := r.storeReport(ctx, repair, report); err != nil {
			return err
		}
	}
	run := hmsv1.RepairRun{
		StartTime: job.CreationTimestamp, CompletionTime: metav1.NewTime(r.now()), SpecDigest: job.Annotations[resources.SpecDigestAnnotation],
	}
	switch end := endOf(job); {
	case end.Type == batchv1.JobFailed:
		run.Message = cmp.Or(jobCause(pods), &podlog.Cause{Message: "the Job failed: " + end.Message}).Message
	case len(shards) < int(*job.Spec.Completions):
		run.Message = fmt.Sprintf("the Job ended, but the logs of its pods, which hold the report, are gone: ask for another run with the annotation %s", hmsv1.RerunAnnotation)
	}
	repair.Status.LastHandledRerun = job.Annotations[resources.RerunAnnotation]
	record(repair, run, report)
	return nil
}

// readShards returns one report for each shard that has one.
func (r repairReconciler) readShards(ctx context.Context, pods []corev1.Pod) ([]*core.Report, error) {
	var reports []*core.Report
	var errs []error
	done := map[string]bool{}
	for _, pod := range pods {
		shard := pod.Annotations[batchv1.JobCompletionIndexAnnotation]
		if pod.Status.Phase != corev1.PodSucceeded || done[shard] {
			continue
		}
		report := &core.Report{}
		switch err := r.readResult(ctx, &pod, report); {
		case err == nil:
			reports, done[shard] = append(reports, report), true
		case !errors.Is(err, podlog.ErrNoResult):
			errs = append(errs, err)
		}
	}
	return reports, errors.Join(errs...)
}

func (r repairReconciler) readResult(ctx context.Context, pod *corev1.Pod, report *core.Report) error {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	log, err := r.core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: resources.RepairContainer}).Stream(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return podlog.ReadResult(log, report)
}

func (r repairReconciler) storeReport(ctx context.Context, repair *hmsv1.IcebergTableRepair, report *core.Report) error {
	packed, err := podlog.Compress(report)
	if err != nil {
		return err
	}
	for _, part := range resources.ReportParts(repair, nextRun(repair), packed) {
		if _, err := apply(ctx, r.kube, part, nil); err != nil {
			return err
		}
	}
	return nil
}

// recordLostJob ends a run whose Job someone deleted. It is not started again unasked.
func (r repairReconciler) recordLostJob(repair *hmsv1.IcebergTableRepair) {
	if repair.Status.ActiveJob == "" {
		return
	}
	now := metav1.NewTime(r.now())
	run := hmsv1.RepairRun{StartTime: now, CompletionTime: now, Message: "the Job was deleted before it ended; each table is either wholly repaired or untouched"}
	// A spec that has changed since the Job was last seen still gets its run.
	if repair.Status.ObservedGeneration == repair.Generation {
		run.SpecDigest = resources.SpecDigest(repair)
	}
	record(repair, run, nil)
}

// prune deletes the Jobs and reports of the runs that have left the history.
func (r repairReconciler) prune(ctx context.Context, repair *hmsv1.IcebergTableRepair) error {
	history := repair.Status.History
	if len(history) == 0 || history[len(history)-1].Number == 1 {
		return nil
	}
	for _, kind := range []metav1.TypeMeta{{APIVersion: "batch/v1", Kind: "JobList"}, {APIVersion: "v1", Kind: "ConfigMapList"}} {
		children := &metav1.PartialObjectMetadataList{TypeMeta: kind}
		if err := r.live.List(ctx, children, client.InNamespace(repair.Namespace), client.MatchingLabels{resources.RepairLabel: repair.Name}); err != nil {
			return err
		}
		expired := slices.DeleteFunc(children.Items, func(child metav1.PartialObjectMetadata) bool {
			run, _ := strconv.ParseInt(child.Labels[resources.RunLabel], 10, 64)
			return run >= history[len(history)-1].Number || !metav1.IsControlledBy(&child, repair)
		})
		for _, child := range expired {
			if err := r.Delete(ctx, &child, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
