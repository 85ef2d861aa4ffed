package controllers

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
)

// The label is not "namespace", which Prometheus gives to the scraped pod's own.
var repairLabels = []string{"repair_namespace", "repair"}

var (
	repairInfoMetric = prometheus.NewDesc("hms_operator_repair_info",
		"Always 1. The metastore is empty for one that this operator does not run.", append(repairLabels, "metastore"), nil)
	tablesMetric = prometheus.NewDesc("hms_operator_repair_tables",
		"Iceberg tables in the last run with a report, by state. Broken is repairable plus refused.", append(repairLabels, "state"), nil)
	lastRunMetric = prometheus.NewDesc("hms_operator_repair_last_run_timestamp_seconds",
		"When the last run ended.", repairLabels, nil)
	lastRunFailedMetric = prometheus.NewDesc("hms_operator_repair_last_run_failed",
		"1 if the last run could not be done.", repairLabels, nil)
)

// repairMetrics reads statuses at each scrape, so its series survive a restart and go with their resource.
type repairMetrics struct{ repairs client.Reader }

func (repairMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- repairInfoMetric
	descriptions <- tablesMetric
	descriptions <- lastRunMetric
	descriptions <- lastRunFailedMetric
}

func (m repairMetrics) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var repairs hmsv1.IcebergTableRepairList
	if m.repairs.List(ctx, &repairs) != nil {
		return // the cache has not started yet
	}
	for _, repair := range repairs.Items {
		gauge := func(description *prometheus.Desc, value float64, labels ...string) {
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, append([]string{repair.Namespace, repair.Name}, labels...)...)
		}
		gauge(repairInfoMetric, 1, cmp.Or(repair.Spec.MetastoreRef, &hmsv1.LocalReference{}).Name)
		for _, run := range first(repair.Status.History, 1) {
			gauge(lastRunMetric, float64(run.CompletionTime.Unix()))
			gauge(lastRunFailedMetric, map[bool]float64{true: 1}[run.Phase == hmsv1.PhaseFailed])
		}
		// A run that failed must not make broken tables look cured.
		for _, run := range repair.Status.History {
			if counts := run.Summary; counts != nil && run.Phase != hmsv1.PhaseFailed {
				for state, count := range map[string]int32{
					"scanned": counts.Scanned, "healthy": counts.Healthy, "broken": counts.Repairable + counts.Refused,
					"repaired": counts.Repaired, "repairable": counts.Repairable, "refused": counts.Refused, "failed": counts.Failed,
				} {
					gauge(tablesMetric, float64(count), state)
				}
				break
			}
		}
	}
}
