package install

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hms-operator.io/hms-operator/test/fixture"
)

const (
	render     = "helm template hms-operator " + chart + " --namespace hms-operator "
	everyValue = "--values test/install/testdata/values.yaml --api-versions monitoring.coreos.com/v1/ServiceMonitor"
)

// byName keys objects by kind and name, and leaves out the label that says which tool made them.
func byName(manifest string) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range fixture.Must(objects(manifest)) {
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", "app.kubernetes.io/managed-by")
		named[object.GetKind()+"/"+object.GetName()] = object.Object
	}
	return named
}

func TestEveryWayGivesTheSameObjects(t *testing.T) {
	t.Parallel()
	want := byName(run(t, render))
	for way, manifest := range map[string]string{
		"install.yaml": string(fixture.Must(os.ReadFile("install.yaml"))), "kustomize": run(t, "kubectl kustomize config/default"),
	} {
		have := byName(manifest)
		delete(have, "Namespace/hms-operator") // Helm makes that with a flag
		if difference := cmp.Diff(want, have); difference != "" || want["Deployment/hms-operator"] == nil {
			t.Errorf("%s differs from the chart:\n%s", way, difference)
		}
	}
}

func TestValues(t *testing.T) {
	t.Parallel()
	run(t, "helm lint --strict %s --values test/install/testdata/values.yaml", chart)
	manifest := run(t, render+everyValue)
	if manifest != run(t, render+everyValue) {
		t.Error("two renders differ")
	}
	wantText(t, manifest,
		`image: "registry.example.com:5000/team/hms-operator:v9@sha256:0000`, "--operator-image=registry.example.com:5000/team/hms-operator:v9@",
		"--metastore-image=registry.example.com:5000/team/apache/hive:4.0.1", "--image-pull-secret=pull", "disk: fast", "team: data",
		"--metrics-cert-dir", "serverName: hms-operator.hms-operator.svc", "release: prometheus", "- alert: ", `grafana_dashboard: "1"`, "topologyKey: rack")
	if strings.Contains(manifest, "localhost/") {
		t.Error("an image has escaped imageRegistry")
	}
	// Argo CD would delete a hook before each sync, and every metastore with this one.
	for _, object := range fixture.Must(objects(manifest)) {
		if object.GetKind() == "CustomResourceDefinition" && object.GetAnnotations()["helm.sh/hook"] != "" {
			t.Errorf("%s is a hook", object.GetName())
		}
	}
}

func TestMistakesInValuesAreRefused(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replica=3":                                      "'replica' not allowed",
		"metrics.serviceMonitor.enable=1":                "'enable' not allowed",
		"watchNamespaces=data":                           "want array",
		"imageRegistry=https://example.com":              "/imageRegistry",
		"image.repository=example.com/op:1":              "/image/repository",
		"metrics.secure=false,metrics.tlsSecret=tls":     "remove metrics.readers and metrics.tlsSecret",
		"metastore.enabled=true,watchNamespaces={other}": "add hms-operator to watchNamespaces",
	} {
		if output, err := try(render+"--set %s", values); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want a refusal with %q, have %.500s", values, want, output)
		}
	}
}

func TestAnInstallCanStayInsideItsNamespace(t *testing.T) {
	t.Parallel()
	for _, object := range fixture.Must(objects(run(t, render+"--set watchNamespaces={hms-operator},crds.install=false,rbac.aggregate=false,metrics.secure=false"))) {
		if object.GetNamespace() != "hms-operator" {
			t.Errorf("the %s %s is outside the namespace", object.GetKind(), object.GetName())
		}
	}
}
