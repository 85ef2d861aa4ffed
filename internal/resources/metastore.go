package resources

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/hiveconf"
)

const thriftPort = 9083

// MetastoreSelector picks a metastore's own pods, and no Job's.
func MetastoreSelector(metastore *hmsv1.HiveMetastore) map[string]string {
	return map[string]string{MetastoreLabel: metastore.Name, ComponentLabel: "metastore"}
}

func metastoreLabels(metastore *hmsv1.HiveMetastore) map[string]string {
	labels := map[string]string{"app.kubernetes.io/name": "hive-metastore", ManagedByLabel: ManagedBy}
	maps.Copy(labels, MetastoreSelector(metastore))
	return labels
}

func metastoreChild(metastore *hmsv1.HiveMetastore, name string) metav1.ObjectMeta {
	return childMeta(metastore, "HiveMetastore", name, metastoreLabels(metastore))
}

// URI is what clients connect to. It names the Service, because Hive 3 clients look the address up in reverse.
func URI(metastore *hmsv1.HiveMetastore) string {
	return fmt.Sprintf("thrift://%s.%s.svc:%d", metastore.Name, metastore.Namespace, thriftPort)
}

// Service is the metastore's one address.
func Service(metastore *hmsv1.HiveMetastore) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metastoreChild(metastore, metastore.Name),
		Spec: corev1.ServiceSpec{
			Selector: MetastoreSelector(metastore),
			Ports: []corev1.ServicePort{{
				Name: "thrift", Protocol: corev1.ProtocolTCP, AppProtocol: new("tcp"), Port: thriftPort, TargetPort: intstr.FromString("thrift"),
			}},
		},
	}
}

// ConfigMap holds Hive's configuration files, and no secret.
func ConfigMap(metastore *hmsv1.HiveMetastore) (*corev1.ConfigMap, error) {
	access := MetastoreAccess(metastore)
	s3, err := access.s3Options()
	if err != nil {
		return nil, fmt.Errorf("spec.s3.endpoint: %w", err)
	}
	files, err := hiveconf.Render(hiveconf.Settings{
		Database:  access.databaseConfig(),
		Warehouse: warehouse(metastore.Spec.Warehouse),
		S3:        s3,
		Overrides: metastore.Spec.Config,
	})
	return &corev1.ConfigMap{ObjectMeta: metastoreChild(metastore, metastore.Name+"-config"), Data: files}, err
}

// warehouse gives a bare bucket its slash, without which Hadoop finds no path in it.
func warehouse(location string) string {
	location = cmp.Or(strings.TrimSpace(location), "file:"+hiveconf.Warehouse)
	if _, rest, found := strings.Cut(location, "://"); found && !strings.Contains(rest, "/") {
		return location + "/"
	}
	return location
}

// DerbyClaim has no owner, so that it outlives the resource. A later one of the same name takes it up.
func DerbyClaim(metastore *hmsv1.HiveMetastore, accessMode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolumeClaim {
	volume := cmp.Or(metastore.Spec.Database.Volume, &hmsv1.Volume{})
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: metastore.Namespace, Name: DerbyClaimName(metastore), Labels: metastoreLabels(metastore)},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{cmp.Or(volume.AccessMode, accessMode)},
			StorageClassName: volume.StorageClassName,
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *cmp.Or(volume.Size, new(resource.MustParse("5Gi")))},
			},
		},
	}
}

// DerbyClaimName names the claim of a metastore on Derby.
func DerbyClaimName(metastore *hmsv1.HiveMetastore) string { return metastore.Name + "-derby" }

// Autoscaler scales on CPU and memory. The spec must ask for one.
func Autoscaler(metastore *hmsv1.HiveMetastore) *autoscalingv2.HorizontalPodAutoscaler {
	wanted := metastore.Spec.Autoscaling
	utilization := func(name corev1.ResourceName, percent int32) autoscalingv2.MetricSpec {
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
			Name: name, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
		}}
	}
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metastoreChild(metastore, metastore.Name),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: metastore.Name},
			MinReplicas:    new(max(wanted.MinReplicas, 1)),
			MaxReplicas:    wanted.MaxReplicas,
			Metrics: []autoscalingv2.MetricSpec{
				utilization(corev1.ResourceCPU, cmp.Or(wanted.TargetCPUUtilization, 70)),
				utilization(corev1.ResourceMemory, cmp.Or(wanted.TargetMemoryUtilization, 80)),
			},
		},
	}
}
