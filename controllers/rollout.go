package controllers

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/resources"
)

// rollout is what the pods are to run.
type rollout struct {
	config       *corev1.ConfigMap
	deployment   *appsv1.Deployment
	images       resources.Images
	inputsDigest string
}

// rolledAnnotation holds a rolled as JSON, which every later release must read.
const rolledAnnotation = "hms-operator.io/rolled"

// rolled is what a Deployment's pods were last made from, whatever was edited by hand since.
type rolled struct {
	Images    resources.Images `json:"images"`
	HiveImage string           `json:"hiveImage"`
	PodDigest string           `json:"podDigest"`
}

func lastRolled(live *appsv1.Deployment) (last rolled) {
	_ = json.Unmarshal([]byte(live.Annotations[rolledAnnotation]), &last) // none is as good as a first roll
	return last
}

// liveDeployment is empty while the metastore has none.
func (r metastoreReconciler) liveDeployment(ctx context.Context, metastore *hmsv1.HiveMetastore) (*appsv1.Deployment, error) {
	live := &appsv1.Deployment{}
	if err := r.Get(ctx, client.ObjectKeyFromObject(metastore), live); err != nil || !metav1.IsControlledBy(live, metastore) {
		return &appsv1.Deployment{}, client.IgnoreNotFound(err)
	}
	return live, nil
}

// render keeps the images that the pods have until they roll for another reason, so that a new
// release of the operator restarts no metastore. Images that cannot be pulled are not worth keeping.
func (r metastoreReconciler) render(ctx context.Context, metastore *hmsv1.HiveMetastore, live *appsv1.Deployment) (next rollout, err error) {
	read := sources{}
	if next.inputsDigest, err = r.readInputs(ctx, metastore.Namespace, resources.MetastoreInputs(metastore), read); err != nil {
		return next, err
	}
	var coreSite []byte
	if hadoop := metastore.Spec.HadoopConfigRef; hadoop != nil {
		coreSite = read["ConfigMap/"+hadoop.Name].data[coreSiteKey]
	}
	if next.config, metastore.Status.Warnings, err = resources.ConfigMap(metastore, coreSite); err != nil {
		return next, invalidSpec(err)
	}

	last, candidates := lastRolled(live), []resources.Images{r.images}
	if ready := meta.FindStatusCondition(metastore.Status.Conditions, hmsv1.ConditionReady); last.PodDigest != "" && (ready == nil || ready.Reason != reasonImagePull) {
		candidates = []resources.Images{last.Images, r.images}
	}
	var now rolled
	for _, next.images = range candidates {
		if next.deployment, err = resources.Deployment(metastore, next.config, next.inputsDigest, next.images); err != nil {
			return next, invalidSpec(err)
		}
		now = rolled{next.images, resources.HiveImage(metastore, next.images),
			resources.Digest([]any{next.deployment.Spec.Template, live.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]})}
		if now.PodDigest == last.PodDigest {
			break
		}
	}
	encoded, err := json.Marshal(now)
	next.deployment.Annotations = map[string]string{rolledAnnotation: string(encoded)}
	return next, err
}
