package install

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hms-operator.io/hms-operator/test/fixture"
)

// runPod makes a pod on a node of its own, whose kubelet does nothing but serve the pod's log.
func runPod(t *testing.T, template corev1.PodTemplateSpec, phase corev1.PodPhase, log string) {
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, log) }))
	t.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	fixture.Check(cluster.Create(ctx, node))

	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName, pod.Spec.NodeName = gitops, "pod-", node.Name
	fixture.Check(cluster.Create(ctx, pod))
	pod.Status.Phase = phase
	fixture.Check(cluster.Status().Update(ctx, pod))
}
