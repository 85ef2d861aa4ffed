package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/internal/resources"
)

const inputsIndex = "inputs"

func indexInputs(object client.Object) []string {
	var keys []string
	for _, input := range resources.MetastoreAccess(object.(*hmsv1.HiveMetastore)).Inputs() {
		keys = append(keys, input.Kind+"/"+input.Name)
	}
	return keys
}

// inputWatch wakes the metastores whose Secrets or ConfigMaps change. Unlike an informer it keeps
// nothing, so a cluster's other Secrets cost the manager no memory.
type inputWatch struct {
	metastores client.Reader
	metadata   metadata.Interface
	// namespaces holds "" for the whole cluster.
	namespaces []string
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Start implements source.Source.
func (w *inputWatch) Start(ctx context.Context, requests queue) error {
	for kind, resource := range map[string]string{"Secret": "secrets", "ConfigMap": "configmaps"} {
		for _, namespace := range w.namespaces {
			objects := w.metadata.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(namespace)
			go wait.UntilWithContext(ctx, func(ctx context.Context) {
				if err := w.follow(ctx, kind, objects, requests); err != nil && ctx.Err() == nil {
					ctrl.LoggerFrom(ctx).Error(err, "cannot watch", "kind", kind, "namespace", namespace)
				}
			}, 5*time.Second)
		}
	}
	return nil
}

func (w *inputWatch) follow(ctx context.Context, kind string, objects metadata.ResourceInterface, requests queue) error {
	now, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: objects.Watch})
	if err != nil {
		return err
	}
	defer changes.Stop()
	// Anything may have changed while there was no watch.
	if err := w.wake(ctx, requests); err != nil {
		return err
	}
	for change := range changes.ResultChan() {
		object, isObject := change.Object.(*metav1.PartialObjectMetadata)
		if !isObject || change.Type == watch.Error {
			return nil
		}
		if err := w.wake(ctx, requests, client.InNamespace(object.Namespace), client.MatchingFields{inputsIndex: kind + "/" + object.Name}); err != nil {
			return err
		}
	}
	return nil
}

func (w *inputWatch) wake(ctx context.Context, requests queue, options ...client.ListOption) error {
	var metastores hmsv1.HiveMetastoreList
	err := w.metastores.List(ctx, &metastores, options...)
	for _, metastore := range metastores.Items {
		requests.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&metastore)})
	}
	return err
}
