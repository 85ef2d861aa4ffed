//go:build e2e

package cluster

import (
	"fmt"
	"net/http"
	"strings"

	"hms-operator.io/hms-operator/test/fixture"
)

// metricsToken returns the token of a service account that may read the manager's metrics.
func (s space) metricsToken() string {
	s.Helper()
	s.pipe(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: metrics-%[1]s},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hms-operator-metrics-reader},
		subjects: [{kind: ServiceAccount, namespace: %[1]s, name: default}]}`, s.name)+"\n", "apply", "-f", "-")
	return strings.TrimSpace(s.kubectl("create", "token", "default"))
}

// managerMetrics scrapes one of the manager's replicas.
func (s space) managerMetrics() string {
	s.Helper()
	status, text, err := fixture.Scrape("hms-operator.hms-operator.svc:8443", s.metricsToken())
	if status != http.StatusOK {
		s.Fatalf("the manager's metrics: %d %s %v", status, text, err)
	}
	return text
}
