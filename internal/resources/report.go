package resources

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
)

// How a report is stored, which every later release must read: gzipped JSON, cut into parts.
const (
	ReportKey             = "report.json.gz"
	ReportPartsAnnotation = "hms-operator.io/parts"
	reportPartBytes       = 900 << 10
)

// ReportPartName names a part of the report of a run's Job. The first has the Job's own name.
func ReportPartName(job string, part int) string {
	if part == 0 {
		return job
	}
	return fmt.Sprintf("%s-part-%d", job, part+1)
}

// ReportParts are the ConfigMaps that keep a run's report. The repair owns them, so they outlive the Job.
func ReportParts(repair *hmsv1.IcebergTableRepair, run int64, packed []byte) []*corev1.ConfigMap {
	chunks := slices.Collect(slices.Chunk(packed, reportPartBytes))
	parts := make([]*corev1.ConfigMap, len(chunks))
	for i, chunk := range chunks {
		parts[i] = &corev1.ConfigMap{
			ObjectMeta: childMeta(repair, "IcebergTableRepair", ReportPartName(JobName(repair, run), i), repairLabels(repair, ReportComponent, run)),
			BinaryData: map[string][]byte{ReportKey: chunk},
		}
		parts[i].Annotations = map[string]string{ReportPartsAnnotation: strconv.Itoa(len(chunks))}
	}
	return parts
}
