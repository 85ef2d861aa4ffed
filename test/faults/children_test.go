package faults

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/test/fixture"
)

const withEveryChild = onMySQL + "}, networkPolicy: {}, autoscaling: {maxReplicas: 3}, serviceAccount: {annotations: {role: ours}}"

func TestEditedAndDeletedChildrenComeBack(t *testing.T) {
	t.Parallel()
	s, name := newSpace(t), strings.Repeat("a", 63)
	s.apply(metastoreKind, name, withEveryChild)
	s.await(metastoreKind, name, "Serving")
	want := s.snapshot(name, s.children("", steadyKinds...))
	restored := func() error { return differ(want, s.snapshot(name, s.children("", steadyKinds...))) }

	edits := map[string][]string{
		"Deployment":              {"{spec: {template: {spec: {serviceAccountName: other}}}}", "{spec: {template: {metadata: {annotations: {hms-operator.io/config-digest: x}}}}}"},
		"Service":                 {"{spec: {selector: {more: labels}}}", "{spec: {type: NodePort}}"},
		"ServiceAccount":          {"{metadata: {annotations: {role: theirs}}}"},
		"HorizontalPodAutoscaler": {"{spec: {maxReplicas: 9}}"},
		"PodDisruptionBudget":     {"{spec: {maxUnavailable: 0}}"},
		"NetworkPolicy":           {"{spec: {ingress: [{}]}}", "{spec: {podSelector: {matchLabels: {more: labels}}}}"},
	}
	for _, child := range s.children("", steadyKinds...) {
		if data, _, _ := unstructured.NestedStringMap(child.Object, "data"); data["uri"] != "" {
			edits["ConfigMap"] = []string{"{data: {uri: other}}"}
		} else {
			edits["ConfigMap"] = []string{"{data: {core-site.xml: null}}"}
		}
		for _, edit := range append(edits[child.GetKind()], "{metadata: {labels: {app.kubernetes.io/managed-by: null}}}") {
			t.Log(child.GetKind(), edit)
			s.patch(&child, edit)
			fixture.Eventually(t, patience, restored)
		}
		fixture.Check(cluster.Delete(ctx, &child))
		fixture.Eventually(t, patience, restored)
	}
}

func TestObjectsOfOthersAreNeverTakenOver(t *testing.T) {
	t.Parallel()
	model := newSpace(t)
	model.apply(metastoreKind, "lake", withEveryChild)
	model.apply(metastoreKind, "small", "")
	model.await(metastoreKind, "lake", "Serving")
	model.await(metastoreKind, "small", "Serving")

	s := newSpace(t)
	theirs := map[string]*unstructured.Unstructured{}
	for _, child := range append(model.children("lake", steadyKinds...), model.children("small", claimKind)...) {
		name, spec := "taken-"+string(rune('a'+len(theirs))), withEveryChild
		if child.GetKind() == claimKind.Kind {
			spec = ""
		}
		_, suffix, _ := strings.Cut(child.GetName(), "-")
		theirs[name] = s.object(child.GroupVersionKind(), strings.TrimSuffix(name+"-"+suffix, "-"))
		unstructured.RemoveNestedField(child.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(child.Object, "spec", "clusterIPs")
		if child.Object["spec"] != nil {
			theirs[name].Object["spec"] = child.Object["spec"]
		}
		fixture.Check(cluster.Create(ctx, theirs[name]))
		s.apply(metastoreKind, name, spec)
	}
	for name, object := range theirs {
		if message := s.await(metastoreKind, name, "NameTaken"); !strings.Contains(message, object.GetKind()) {
			t.Errorf("%s: %s", object.GetKind(), message)
		}
		fixture.Check(cluster.Get(ctx, client.ObjectKeyFromObject(object), object))
		if len(object.GetOwnerReferences())+len(object.GetLabels()) > 0 {
			t.Errorf("the %s was changed", object.GetKind())
		}
	}
}
