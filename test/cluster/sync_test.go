//go:build e2e && full

package cluster

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	hmsv1 "hms-operator.io/hms-operator/api/v1alpha1"
	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

// TestFullSync mirrors a metastore on Derby, through a Kafka that wants TLS and a login.
func TestFullSync(t *testing.T) {
	s := newSpace(t, "sync")
	s.apply("HiveMetastore", "lake", "")
	certificate := fixture.NewCertificate(nodeIP)
	kafka := fixture.Must(servers.Kafka(rig.KafkaOptions{ListenAddress: nodeIP, TLS: new(rig.Certificate(certificate))}))
	t.Cleanup(kafka.Crash)
	warehouse := fixture.Must(servers.Database(rig.PostgreSQL, rig.DatabaseOptions{ListenAddress: nodeIP}))
	target := fixture.Must(warehouse.Create("lake", "sync", fixture.AwkwardPassword))
	s.secret("kafka", map[string]string{"username": rig.KafkaUser, "password": rig.KafkaPassword + "\n", "ca.crt": string(certificate.Authority)})
	s.secret("dw", map[string]string{"username": "sync", "password": "wrong"})
	s.apply("MetastoreSync", "mirror", `metastoreRef: {name: lake}, target: {host: %s, port: %d, database: lake, secretRef: {name: dw}},
		kafka: {brokers: ["%s"], sasl: {mechanism: SCRAM-SHA-512, secretRef: {name: kafka}}, tls: {caRef: {kind: Secret, name: kafka}}}`,
		nodeIP, warehouse.Port, kafka.SASLTLSAddr)

	awaitStatus := func(pattern string) (text string) {
		t.Helper()
		fixture.Eventually(t, patience, func() error {
			status := get[hmsv1.MetastoreSync](s, "metastoresync/mirror").Status
			text = fmt.Sprintf("%s lag=%d %+v %+v", status.Phase, status.Lag, status.LastEvent, meta.FindStatusCondition(status.Conditions, hmsv1.ConditionReady))
			if !regexp.MustCompile(pattern).MatchString(text) {
				return fmt.Errorf("no %q in %s", pattern, text)
			}
			return nil
		})
		return text
	}
	awaitTables := func(want string) {
		t.Helper()
		fixture.Eventually(t, patience, func() error {
			var got string
			if err := target.DB.QueryRow("SELECT COALESCE(string_agg(ftrelid::regclass::text, ' '), '') FROM pg_foreign_table").Scan(&got); err != nil || got != want {
				return fmt.Errorf("the target has %q, want %q: %w", got, want, err)
			}
			return nil
		})
	}

	t.Log("each cause shows in the status, and its fix is enough")
	awaitStatus("^Pending .*password authentication failed")
	s.secret("dw", map[string]string{"username": "sync", "password": fixture.AwkwardPassword})
	fix := regexp.MustCompile(`run (.*;)`).FindStringSubmatch(awaitStatus("ForeignServerMissing"))[1]
	fixture.Must(fixture.Must(target.AsAdmin()).DB.Exec("SET LOCAL ROLE NONE; CREATE FOREIGN DATA WRAPPER datalake_fdw; " + fix))
	hive := fixture.NewHive(strings.TrimPrefix(s.awaitReason("Serving").Status.URI, "thrift://"))
	orders := fixture.HiveTable{Database: "default", Name: "orders", Location: "file:/tmp/orders", Columns: fixture.Columns("id bigint")}
	hive.Create(orders)
	awaitTables("orders")
	awaitStatus("^Running lag=0 .*create Table:hive.default.orders")
	address := s.kubectl("get", "pods", "-l", "app.kubernetes.io/component=applier", "-o", "jsonpath={.items[0].status.podIP}")
	s.wantText(string(fixture.Request(http.MethodGet, "http://"+address+":15888/metrics")), `hms_sync_tables{catalog="hive",role="applier"} 1`)

	t.Log("it catches up after a suspension, and its deletion leaves the tables")
	s.kubectl("patch", "metastoresync", "mirror", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	awaitStatus("^Suspended")
	orders.Name = "sales"
	hive.Alter("default", "orders", orders)
	s.kubectl("patch", "metastoresync", "mirror", "--type=merge", "-p", `{"spec": {"suspend": false}}`)
	awaitTables("sales")
	s.kubectl("delete", "metastoresync", "mirror", "--cascade=foreground")
	if pods := s.kubectl("get", "pods", "-l", "hms-operator.io/sync", "-o", "name"); pods != "" {
		t.Errorf("pods are left: %s", pods)
	}
	awaitTables("sales")
}
