package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/internal/resources"
)

const inputsIndex = "inputs"

// inputWatch wakes the resources whose Secrets or ConfigMaps change. Unlike an informer it keeps
// nothing, so a cluster's other Secrets cost the manager no memory.
type inputWatch struct {
	cache client.Reader
	// noResources is an empty list of the kind.
	noResources client.ObjectList
	metadata    metadata.Interface
	// namespaces holds "" for the whole cluster.
	namespaces []string
}

// watchInputs returns the source that wakes the resources of one kind.
func watchInputs[Resource client.Object](
	ctx context.Context, manager ctrl.Manager, namespaces []string, kind Resource, list client.ObjectList, inputsOf func(Resource) []resources.Input,
) (*inputWatch, error) {
	if len(namespaces) == 0 {
		namespaces = []string{corev1.NamespaceAll}
	}
	metadataClient, err := metadata.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &inputWatch{manager.GetClient(), list, metadataClient, namespaces},
		manager.GetFieldIndexer().IndexField(ctx, kind, inputsIndex, func(object client.Object) (keys []string) {
			for _, input := range inputsOf(object.(Resource)) {
				keys = append(keys, input.Kind+"/"+input.Name)
			}
			return keys
		})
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
	list := w.noResources.DeepCopyObject().(client.ObjectList)
	if err := w.cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return err
	}
	return meta.EachListItem(list, func(resource runtime.Object) error {
		requests.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(resource.(client.Object))})
		return nil
	})
}
