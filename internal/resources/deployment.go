package resources

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
)

// MetastoreInputs lists the keys whose change rolls a metastore's pods.
func MetastoreInputs(metastore *hmsv1.HiveMetastore) []Input {
	return append(MetastoreAccess(metastore).Inputs(), certificateInputs(metastore)...)
}

// HiveImage is the image that a metastore's spec and the operator's choices come to.
func HiveImage(metastore *hmsv1.HiveMetastore, images Images) string {
	return cmp.Or(metastore.Spec.Image, images.Metastore)
}

// Deployment runs the metastore. Its pods roll whenever config or inputsDigest changes.
func Deployment(metastore *hmsv1.HiveMetastore, config *corev1.ConfigMap, inputsDigest string, images Images) (*appsv1.Deployment, error) {
	template, err := metastorePod(metastore, config.Name, images)
	if err != nil {
		return nil, err
	}
	template.Annotations = map[string]string{
		// A cloud's identity is read from the service account only when a pod is made.
		"hms-operator.io/config-digest":           Digest([]any{config.Data, cmp.Or(metastore.Spec.ServiceAccount, &hmsv1.ServiceAccount{}).Annotations}),
		"hms-operator.io/inputs-digest":           inputsDigest,
		"kubectl.kubernetes.io/default-container": MetastoreContainer,
	}
	strategy := appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	if !metastore.Spec.Database.IsDerby() {
		spread(&template.Spec, metastore)
		strategy = appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1)),
		}}
	}
	template, err = overlay(template, metastore.Spec.PodTemplate)
	return &appsv1.Deployment{
		ObjectMeta: metastoreChild(metastore, metastore.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(startingReplicas(&metastore.Spec)), Strategy: strategy, Template: template, RevisionHistoryLimit: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: MetastoreSelector(metastore)},
		},
	}, err
}
