//go:build e2e

package doctor

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"hms-operator.io/hms-operator/internal/doctor"
	"hms-operator.io/hms-operator/test/fixture"
)

// refusingS3 answers as AWS does in the cases that SeaweedFS has not, and passes all else on to it.
func refusingS3(t *testing.T, status int, code string, refuses func(http.ResponseWriter, *http.Request) bool) string {
	upstream := httputil.NewSingleHostReverseProxy(fixture.Must(url.Parse(objects.Endpoint)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !refuses(w, request) {
			upstream.ServeHTTP(w, request)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestS3(t *testing.T) {
	inParallel(t, map[string]func(*testing.T){
		"endpoint": func(t *testing.T) {
			for _, endpoint := range []string{"http://" + closedPort(t), "http://s3.invalid", objects.Master, strings.Replace(objects.Endpoint, "http", "https", 1)} {
				examine(t, "--s3-endpoint", endpoint).fails("storage.s3", doctor.WrongEndpoint, endpoint).
					skips("metadata.pointers", "storage.s3").skips("metadata.locations", "storage.s3")
			}
		},
		"region": func(t *testing.T) {
			endpoint := refusingS3(t, http.StatusBadRequest, "AuthorizationHeaderMalformed", func(w http.ResponseWriter, request *http.Request) bool {
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
				return !strings.Contains(request.Header.Get("Authorization"), "/eu-west-1/")
			})
			examine(t, "--s3-endpoint", endpoint).fails("storage.s3", doctor.WrongRegion, "eu-west-1")
			examine(t, "--s3-endpoint", endpoint, "--s3-region", "eu-west-1").healthy("storage.s3")
		},
		"certificate": func(t *testing.T) {
			certificate := fixture.NewCertificate("127.0.0.1")
			proxy := fixture.TLSProxy("127.0.0.1", objects.Endpoint, certificate)
			defer proxy.Close()
			examine(t, "--s3-endpoint", proxy.URL).fails("storage.s3", doctor.CertificateUntrusted)
			examine(t, "--s3-endpoint", proxy.URL, "--s3-ca-file", tempFile(t, "ca.crt", string(certificate.Authority))).healthy("storage.s3")
		},
		"credentials": func(t *testing.T) {
			examine(t, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=").fails("storage.s3", doctor.CredentialsMissing)
			examine(t, "AWS_ACCESS_KEY_ID=stranger").fails("storage.s3", doctor.CredentialsInvalid, "InvalidAccessKeyId")
			examine(t, "AWS_SECRET_ACCESS_KEY=wrong").fails("storage.s3", doctor.CredentialsInvalid, "SignatureDoesNotMatch")
		},
		"throttling": func(t *testing.T) {
			var requests atomic.Int64
			every := func(n int64) string {
				return refusingS3(t, http.StatusServiceUnavailable, "SlowDown", func(http.ResponseWriter, *http.Request) bool { return requests.Add(1)%n == 0 })
			}
			examine(t, "--s3-endpoint", every(3)).warns("storage.throttling", doctor.Throttled, "503")
			examine(t, "--s3-endpoint", every(1)).fails("storage.s3", doctor.Throttled, "503 SlowDown")
		},
		"pool": func(t *testing.T) {
			folder := "HADOOP_CONF_DIR=" + filepath.Dir(tempFile(t, "core-site.xml", `<configuration>
				<property><name>fs.s3a.connection.maximum</name><value>15</value></property>
				<property><name>fs.s3a.threads.max</name><value>100</value></property></configuration>`))
			examine(t, folder).warns("storage.pool", doctor.S3APoolTooSmall, "15 connections for 100 threads", "fs.s3a.connection.maximum=200")
			examine(t, folder, "--s3a-connections", "200").healthy("storage.pool")
		},
	})
}

func TestS3Rights(t *testing.T) {
	user := func(name string, actions ...string) []string {
		fixture.Check(objects.AddUser(name, name+"-secret", actions...))
		keys := []string{"AWS_ACCESS_KEY_ID=" + name, "AWS_SECRET_ACCESS_KEY=" + name + "-secret", "--try-write"}
		fixture.Eventually(t, 20*time.Second, func() error {
			if overThrift(t, keys...).Check("storage.s3").Cause == doctor.CredentialsInvalid {
				return fmt.Errorf("the server does not know %s yet", name)
			}
			return nil
		})
		return keys
	}
	examine(t, user("blind", "Read")...).fails("storage.s3", doctor.ListDenied, "s3:ListBucket")
	examine(t, user("reader", "Read", "List")...).fails("storage.write", doctor.WriteDenied)
}

func TestBucketMissing(t *testing.T) {
	const bucket = "doomed"
	fixture.Check(objects.CreateBucket(bucket))
	hiveTable(t, "homeless", "s3a://"+bucket+"/homeless")
	objects.Delete("s3://" + bucket + "/homeless/")
	fixture.Must(objects.Client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: new(bucket)}))
	t.Cleanup(func() { fixture.Check(objects.CreateBucket(bucket)) })
	// The tables in the other bucket are still checked.
	examine(t).fails("storage.s3", doctor.BucketMissing, bucket).passes("metadata.pointers", "metadata.locations")
}

func TestHDFS(t *testing.T) {
	cluster := fixture.Must(servers.HDFS())
	defer cluster.DataNode.Stop() //nolint:errcheck // it cannot fail
	hiveTable(t, "old", cluster.URI+"/warehouse/old")
	t.Cleanup(func() { // Hive would look for the folder
		fixture.Must(database.DB.Exec(`UPDATE "SDS" SET "LOCATION" = 's3a://iceberg/old' WHERE "LOCATION" LIKE 'hdfs:%'`))
	})
	examine(t, "--warehouse", cluster.URI+"/warehouse", "--try-write").healthy("storage.hdfs", "storage.write", "network.store").says("metadata.locations", "5 locations")
	fixture.Check(servers.HDFSAdmin(cluster, "-safemode", "enter"))
	examine(t).fails("storage.hdfs", doctor.HDFSSafeMode, "turned on manually")
	fixture.Check(cluster.NameNode.Stop())
	examine(t).fails("storage.hdfs", doctor.HDFSUnreachable, cluster.Addr)
}
