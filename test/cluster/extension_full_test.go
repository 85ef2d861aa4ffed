//go:build e2e && full

package cluster

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hms-operator.io/hms-operator/test/fixture"
	"hms-operator.io/hms-operator/test/rig"
)

func TestFullCredentialFilesAndExtraJars(t *testing.T) {
	s := newSpace(t, "files")
	database, _ := s.externalDatabase(rig.MySQL)
	fixture.Check(objects.CreateBucket(s.name))
	rotate := func(password string) {
		s.secret("from-vault", map[string]string{
			"user": "hive\n", "password": password + "\n",
			"aws": fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n", objects.AccessKey, objects.SecretKey),
		})
	}
	rotate(database.Password)

	jars := map[string][]byte{}
	for _, tool := range []string{"hive-listener", "jackson-1"} {
		for _, jar := range fixture.Must(filepath.Glob(fixture.Must(rig.Tool(tool)) + "/*.jar")) {
			jars["/"+filepath.Base(jar)] = fixture.Must(os.ReadFile(jar))
		}
	}
	downloads := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		_, _ = response.Write(jars[request.URL.Path])
	}))
	fixture.Check(downloads.Listener.Close())
	downloads.Listener = fixture.Must(net.Listen("tcp", nodeIP+":0"))
	downloads.Start()
	defer downloads.Close()
	lake := func(extraJars string) {
		s.apply("HiveMetastore", "lake", `%s, %s, notificationLog: true, extraJars: [%s], warehouse: "s3a://%s",
			s3: {endpoint: %q, credentialsFile: /vault/aws, maxConnections: 50},
			database: {type: mysql, host: %s, port: %d, credentialFiles: {username: /vault/user, password: /vault/password}},
			podTemplate: {spec: {volumes: [{name: vault, secret: {secretName: from-vault}}], containers: [
				{name: metastore, volumeMounts: [{name: vault, mountPath: /vault}], env: [{name: AWS_EC2_METADATA_DISABLED, value: "true"}]}]}}`,
			hive3, fitsTheNode, extraJars, s.name, objects.Endpoint, nodeIP, database.Server.Port)
	}
	sources := func(damage string) (list string) {
		for path, jar := range jars {
			list += fmt.Sprintf(`{url: "%s%s", sha256: "%x"}, `, downloads.URL, path, sha256.Sum256(append(jar, damage...)))
		}
		return list
	}

	lake("")
	s.awaitReason("UnusableImage", "hive-hcatalog-server-extensions")
	lake(sources("x"))
	s.awaitReason("ExtraJarFailed", "has the SHA-256")
	lake(sources("") + `{image: "localhost/hms-metastore:4.0.1", path: /opt/hive/lib/jansi-2.4.0.jar}`)
	s.writeTables()
	s.wantText(s.kubectl("exec", "deployment/lake", "--", "ls", "/opt/hms-operator/jars"), "jansi-2.4.0.jar")
	var events int
	if err := database.DB.QueryRow("SELECT COUNT(*) FROM NOTIFICATION_LOG WHERE EVENT_TYPE = 'CREATE_TABLE'").Scan(&events); err != nil || events != len(upgradedTables) {
		t.Fatalf("the log has %d new tables: %v", events, err)
	}

	t.Log("a rewritten file restarts Hive with the new password")
	fixture.Must(database.Server.Admin.Exec("ALTER USER hive IDENTIFIED BY 'second password'"))
	rotate("second password")
	s.kubectl("annotate", "pods", "--all", "refresh=now") // or the kubelet takes a minute over it
	fixture.Eventually(t, patience, func() error {
		if restarts := s.podField(".status.containerStatuses[*].restartCount"); !strings.Contains(restarts, "1") {
			return fmt.Errorf("restarts: %s", restarts)
		}
		return nil
	})
	s.wantTablesToWork()

	t.Log("a Job reads the same files")
	s.loseNewest(s.client(), "sales.orders")
	s.apply("IcebergTableRepair", "after", "metastoreRef: {name: lake}, tables: [sales.orders]")
	if status := s.awaitRun("after", 1); status.Summary == nil || status.Summary.Repaired != 1 {
		t.Fatalf("status: %+v", status)
	}
}
