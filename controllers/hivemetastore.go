package controllers

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/resources"
)

// +kubebuilder:rbac:groups=hms-operator.io,resources=hivemetastores,verbs=get;list;watch
// +kubebuilder:rbac:groups=hms-operator.io,resources=hivemetastores/status;hivemetastores/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services;persistentvolumeclaims,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses;csidrivers,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type metastoreReconciler struct{ *kube }

func (r metastoreReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	metastore := &hmsv1.HiveMetastore{}
	if err := r.Get(ctx, request.NamespacedName, metastore); err != nil || metastore.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := metastore.DeepCopy()

	found, err := stateOf(r.converge(ctx, metastore))
	if apierrors.IsConflict(err) {
		return result(0, err)
	}
	poll := found.report(&metastore.Status.CommonStatus, metastore.Generation, r.now())

	written, statusErr := r.writeStatus(ctx, before, metastore)
	if last := meta.FindStatusCondition(before.Status.Conditions, hmsv1.ConditionReady); written && (last == nil || last.Reason != found.reason) {
		r.event(metastore, found.health != ready && found.reason != reasonStarting, found.reason, found.message)
	}
	return result(poll, err, statusErr)
}

// converge renders everything before it applies anything, so a bad spec leaves a running metastore alone.
func (r metastoreReconciler) converge(ctx context.Context, metastore *hmsv1.HiveMetastore) (*state, error) {
	config, err := resources.ConfigMap(metastore)
	if err != nil {
		return nil, invalidSpec(err)
	}
	inputs, err := r.digestInputs(ctx, metastore.Namespace, resources.MetastoreAccess(metastore).Inputs())
	if err != nil {
		return nil, err
	}
	deployment, err := resources.Deployment(metastore, config, inputs, r.images)
	if err != nil {
		return nil, invalidSpec(err)
	}

	if _, err := apply(ctx, r.kube, resources.Service(metastore), nil); err != nil {
		return nil, err
	}
	if _, err := apply(ctx, r.kube, config, nil); err != nil {
		return nil, err
	}
	if err := r.claimDerbyVolume(ctx, metastore); err != nil {
		return nil, err
	}
	if deployment, err = r.applyWorkload(ctx, metastore, deployment); err != nil {
		return nil, err
	}

	metastore.Status.URI = resources.URI(metastore)
	metastore.Status.Replicas, metastore.Status.ReadyReplicas = deployment.Status.Replicas, deployment.Status.ReadyReplicas
	return r.observe(ctx, metastore, deployment)
}

// applyWorkload applies the Deployment and its autoscaler, whose choice of replicas it leaves alone.
func (r metastoreReconciler) applyWorkload(ctx context.Context, metastore *hmsv1.HiveMetastore, desired *appsv1.Deployment) (*appsv1.Deployment, error) {
	if metastore.Spec.Autoscaling == nil {
		if err := r.removeChild(ctx, metastore, metastore.Name, &autoscalingv2.HorizontalPodAutoscaler{}); err != nil {
			return nil, err
		}
		return apply(ctx, r.kube, desired, nil)
	}
	deployment, err := apply(ctx, r.kube, desired, func(live *appsv1.Deployment) {
		if *live.Spec.Replicas > 0 { // an autoscaler never scales up from zero
			desired.Spec.Replicas = live.Spec.Replicas
		}
	})
	if err == nil {
		_, err = apply(ctx, r.kube, resources.Autoscaler(metastore), nil)
	}
	return deployment, err
}

const reasonStarting = "Starting"

// observe says whether the metastore answers with its present spec, and if not, why.
func (r metastoreReconciler) observe(ctx context.Context, metastore *hmsv1.HiveMetastore, deployment *appsv1.Deployment) (*state, error) {
	status, wanted := deployment.Status, *deployment.Spec.Replicas
	switch {
	case status.ObservedGeneration < deployment.Generation:
		return newState(progressing, reasonStarting, "the pods are about to change"), nil
	case wanted == 0:
		return newState(stalled, "ScaledToZero", "spec.replicas is 0"), nil
	case status.ReadyReplicas > 0 && status.UpdatedReplicas == status.Replicas:
		return newState(ready, "Serving", "%d of %d replicas answer at %s", status.ReadyReplicas, wanted, metastore.Status.URI), nil
	}
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return newState(progressing, "PodsRefused", "%s", condition.Message), nil
		}
	}
	pods, err := r.pods(ctx, metastore.Namespace, resources.MetastoreSelector(metastore))
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || isReady(&pod) {
			continue
		}
		cause := podCause(&pod)
		if cause == nil && pod.Status.Phase == corev1.PodRunning {
			cause = r.loggedCause(ctx, &pod, resources.GatewayContainer)
		}
		if cause != nil {
			return newState(progressing, cause.Reason, "%s", cause.Message), nil
		}
	}
	return newState(progressing, reasonStarting, "Hive is starting"), err
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

func invalidSpec(err error) *state { return newState(stalled, "InvalidSpec", "%v", err) }
