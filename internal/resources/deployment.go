package resources

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/hiveconf"
)

// The containers of a metastore's pod, which a pod template overlay names.
const (
	MetastoreContainer = "metastore"
	GatewayContainer   = "gateway"
)

const (
	installerContainer = "install"
	probePort          = 9085
	launcherDir        = "/opt/hms-operator"
)

// Deployment runs the metastore. Its pods roll whenever config or inputsDigest changes.
func Deployment(metastore *hmsv1.HiveMetastore, config *corev1.ConfigMap, inputsDigest string, images Images) (*appsv1.Deployment, error) {
	pod := restrictedPod(images)
	pod.TerminationGracePeriodSeconds = new(int64(60))
	pod.InitContainers = []corev1.Container{installContainer(&pod, images)}
	pod.Containers = []corev1.Container{hiveContainer(&pod, metastore, config.Name, images), gatewayContainer(&pod, metastore, images)}
	template, err := overlay(corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: metastoreLabels(metastore), Annotations: map[string]string{
			"hms-operator.io/config-digest":           Digest(config.Data),
			"hms-operator.io/inputs-digest":           inputsDigest,
			"kubectl.kubernetes.io/default-container": MetastoreContainer,
		}},
		Spec: pod,
	}, metastore.Spec.PodTemplate)

	strategy := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if !metastore.Spec.Database.IsDerby() {
		strategy = appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1)),
		}}
	}
	replicas := cmp.Or(metastore.Spec.Replicas, new(int32(1)))
	if autoscaling := metastore.Spec.Autoscaling; autoscaling != nil {
		replicas = new(max(autoscaling.MinReplicas, 1))
	}
	return &appsv1.Deployment{
		ObjectMeta: metastoreChild(metastore, metastore.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Strategy: strategy, Template: template, RevisionHistoryLimit: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: MetastoreSelector(metastore)},
		},
	}, err
}

// installContainer copies our binary to where Hive's container can run it, whatever Hive's image.
func installContainer(pod *corev1.PodSpec, images Images) corev1.Container {
	container := restrictedContainer(installerContainer, images.Operator, sized("50m", "64Mi", "256Mi"), operatorBinary, "pod", "install", launcherDir)
	mount(pod, &container, "launcher", launcherDir, scratch())
	return container
}

func hiveContainer(pod *corev1.PodSpec, metastore *hmsv1.HiveMetastore, configMap string, images Images) corev1.Container {
	container := restrictedContainer(MetastoreContainer, cmp.Or(metastore.Spec.Image, images.Metastore),
		*cmp.Or(metastore.Spec.Resources, new(sized("250m", "1Gi", "1Gi"))), launcherDir+operatorBinary, "pod", "metastore")
	container.WorkingDir = "/tmp"

	data := scratch()
	if metastore.Spec.Database.IsDerby() {
		data = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: DerbyClaimName(metastore)}}
	}
	mount(pod, &container, "data", hiveconf.DataDir, data)
	mount(pod, &container, "launcher", launcherDir, scratch())
	mount(pod, &container, "tmp", "/tmp", scratch())
	mount(pod, &container, "credentials", hiveconf.SecretsDir, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	mount(pod, &container, "config", hiveconf.ConfigDir, corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}},
	})
	access := MetastoreAccess(metastore)
	access.grantDatabase(pod, &container)
	access.grantS3(pod, &container)
	return container
}

func gatewayContainer(pod *corev1.PodSpec, metastore *hmsv1.HiveMetastore, images Images) corev1.Container {
	container := restrictedContainer(GatewayContainer, images.Operator, sized("50m", "64Mi", "256Mi"), operatorBinary, "gateway")
	container.Args = []string{
		flag("listen", fmt.Sprintf(":%d", thriftPort)),
		flag("upstream", fmt.Sprintf("127.0.0.1:%d", hiveconf.HivePort)),
		flag("http-listen", fmt.Sprintf(":%d", probePort)),
	}
	container.Ports = []corev1.ContainerPort{
		{Name: "thrift", ContainerPort: thriftPort, Protocol: corev1.ProtocolTCP},
		{Name: "http", ContainerPort: probePort, Protocol: corev1.ProtocolTCP},
	}
	probe := func(path string, period int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}},
			PeriodSeconds: period, TimeoutSeconds: 8, FailureThreshold: 3,
		}
	}
	// Liveness never needs the database, or a failover would become a storm of restarts.
	container.ReadinessProbe, container.LivenessProbe = probe("/readyz", 2), probe("/livez", 20)
	MetastoreAccess(metastore).grantDatabase(pod, &container)
	return container
}
