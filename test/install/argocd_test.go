package install

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hms-operator.io/hms-operator/internal/podlog"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/test/fixture"
)

const gitops = "gitops"

// tracked is the metadata of a resource that Argo CD has applied, by either of its ways to track one.
func tracked(name, rerun string) string {
	return fmt.Sprintf(`namespace: %s, name: %s, labels: {app.kubernetes.io/instance: argo-app},
		annotations: {argocd.argoproj.io/tracking-id: "argo-app:x", hms-operator.io/rerun: %q}`, gitops, name, rerun)
}

func wantHealth(t *testing.T, object *unstructured.Unstructured, status string) {
	t.Helper()
	if have := health(object); !strings.HasPrefix(have, status) {
		t.Errorf("%s: want %s, have %s", object.GetKind(), status, have)
	}
}

func TestUnderArgoCD(t *testing.T) {
	installPlainly(t, gitops)
	startManager(t, "hms-operator", "hms-operator")
	server.RollOutDeployments(t.Context(), gitops)
	if kinds := strings.Fields(run(t, "kubectl get crd -o name")); len(kinds) != len(healthChecks()) {
		t.Errorf("there are %d checks for %v", len(healthChecks()), kinds)
	}

	t.Run("HiveMetastore", func(t *testing.T) {
		metastore := func(spec string) *unstructured.Unstructured { return apply(t, "HiveMetastore", tracked("lake", ""), spec) }
		const mysql = "database: {type: mysql, host: db, secretRef: {name: db}}"
		lake := metastore(mysql)
		wantHealth(t, lake, "Progressing")
		awaitHealth(t, lake, "Progressing", `no Secret "db"`)
		run(t, "kubectl create secret generic db --namespace %s --from-literal username=hive --from-literal password=secret", gitops)
		awaitHealth(t, lake, "Healthy", "replicas answer")
		wantHealth(t, metastore(mysql+", podTemplate: {spec: {containers: 1}}"), "Progressing") // the old status is about the old spec
		awaitHealth(t, lake, "Degraded", "podTemplate")
		awaitHealth(t, metastore(mysql+", suspend: true"), "Healthy", "Suspended")

		const scaled = mysql + ", autoscaling: {maxReplicas: 6}, networkPolicy: {from: [{podSelector: {}}]}"
		awaitHealth(t, metastore(scaled), "Healthy", "replicas answer")
		generation := metastore(scaled).GetGeneration()
		run(t, "kubectl scale deployment/lake --namespace %s --replicas 5", gitops)
		awaitHealth(t, lake, "Healthy", "5 of 5")
		if metastore(scaled).GetGeneration() != generation {
			t.Error("scaling has changed the spec")
		}
		awaitHealth(t, apply(t, "HiveMetastore", tracked("derby", ""), ""), "Healthy", "")
	})

	t.Run("IcebergTableRepair", func(t *testing.T) {
		fix := func(rerun, more string) *unstructured.Unstructured {
			return apply(t, "IcebergTableRepair", tracked("fix", rerun), `metastoreRef: {name: lake}, tables: ["*.*"]`+more)
		}
		awaitHealth(t, fix("", ", suspend: true"), "Healthy", "Suspended")
		awaitHealth(t, fix("", ", schedule: '0 0 1 1 *'"), "Healthy", "first run")
		finish(t, fix("", ""), repair.Report{
			Summary: repair.Summary{Scanned: 1, Refused: 1}, Tables: []repair.Result{{Name: "db.lost", Outcome: repair.Refused}},
		})
		awaitHealth(t, fix("", ""), "Degraded", "db.lost")
		again := fix("1", "")
		wantHealth(t, again, "Progressing") // the old verdict must not fail the sync that asks for a new one
		finish(t, again, repair.Report{Summary: repair.Summary{Scanned: 1, Healthy: 1}})
		awaitHealth(t, again, "Healthy", "1 healthy")

		awaitHealth(t, fix("1", ", historyLimit: 9"), "Healthy", "1 healthy")
		if jobs := strings.Fields(run(t, "kubectl get jobs --namespace %s -l hms-operator.io/repair -o name", gitops)); len(jobs) != 2 {
			t.Errorf("after one more sync, the Jobs are %v", jobs)
		}
	})

	t.Run("children", func(t *testing.T) {
		children := run(t, "kubectl get all,configmaps,pvc,serviceaccounts,pdb,networkpolicies --namespace %s -o yaml", gitops)
		wantText(t, children, "derby-derby", "kind: Job", "kind: HorizontalPodAutoscaler")
		if strings.Contains(children, "argo-app") || strings.Contains(children, "app.kubernetes.io/instance") {
			t.Error("a child has a label or an annotation by which Argo CD tracks resources")
		}
	})
}

// finish stands in for the Job controller and for a node, whose kubelet serves the report as a pod's log.
func finish(t *testing.T, resource *unstructured.Unstructured, report repair.Report) {
	t.Helper()
	awaitHealth(t, resource, "Progressing", "the Job")
	name, _, _ := unstructured.NestedString(resource.Object, "status", "activeJob")
	var job batchv1.Job
	fixture.Check(cluster.Get(ctx, client.ObjectKey{Namespace: gitops, Name: name}, &job))

	var log strings.Builder
	fixture.Check(podlog.WriteResult(&log, &report))
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, log.String()) }))
	t.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	fixture.Check(cluster.Create(ctx, node))

	pod := &corev1.Pod{ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	pod.Namespace, pod.Name, pod.Spec.NodeName = gitops, name, name
	fixture.Check(cluster.Create(ctx, pod))
	pod.Status.Phase = corev1.PodSucceeded
	fixture.Check(cluster.Status().Update(ctx, pod))
	now := metav1.Now()
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: "True", LastTransitionTime: now}, {Type: batchv1.JobComplete, Status: "True", LastTransitionTime: now},
	}}
	fixture.Check(cluster.Status().Update(ctx, &job))
}
