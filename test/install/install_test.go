// Package install tests the chart, the kustomize bases and the samples against a real API server.
package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(apiVersion.*?)```")

func TestInstall(t *testing.T) {
	server := fixture.StartAPIServer()
	defer server.Stop()
	run := func(input, line string) string {
		t.Helper()
		words := strings.Fields(line)
		output, err := server.Run(input, words[0], words[1:]...)
		if err != nil || strings.Contains(output, "Warning:") {
			t.Fatalf("%s: %v\n%s\n%s", line, err, output, input)
		}
		return output
	}

	t.Log("the chart takes its values, and its CRDs survive an uninstall")
	run("", "helm lint --strict charts/hms-operator")
	run("", "helm install lake charts/hms-operator --set image.repository=example.com/op,imagePullSecrets[0].name=pull,nodeSelector.disk=fast,podLabels.team=data")
	deployment := run("", "kubectl get deployment lake-hms-operator -o yaml")
	for _, want := range []string{"--operator-image=example.com/op:", "--image-pull-secret=pull", "disk: fast", "team: data"} {
		if !strings.Contains(deployment, want) {
			t.Errorf("no %q in:\n%s", want, deployment)
		}
	}
	run("", "helm uninstall lake")
	run("", "kubectl wait crd/hivemetastores.hms-operator.io crd/icebergtablerepairs.hms-operator.io --for=condition=Established")

	t.Log("the kustomize bases install into a restricted namespace with a plain apply")
	run("", "kubectl delete crd --all")
	run("", "kubectl apply -k config/default")
	run("", "kubectl wait crd --all --for=condition=Established")
	run("", "kubectl auth can-i create jobs --as system:serviceaccount:hms-operator:hms-operator")

	t.Log("every sample, and every manifest in the manual, is accepted")
	run("", "kubectl apply --dry-run=server -f config/samples")
	root := fixture.Must(rig.Root())
	for _, page := range append(fixture.Must(filepath.Glob(filepath.Join(root, "docs", "*.md"))), filepath.Join(root, "README.md")) {
		for _, block := range yamlBlock.FindAllSubmatch(fixture.Must(os.ReadFile(page)), -1) {
			run(string(block[1]), "kubectl apply --dry-run=server -f -")
		}
	}
}
