package explain

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hms-operator.io/hms-operator/internal/doctor"
)

// samples have the wording of the engines, of Hive, Hadoop and Iceberg, of the JDK and of the AWS SDK.
var samples = []struct {
	log    string
	engine Engine
	cause  doctor.Cause
	words  string
}{
	{`WARN [HiveMetaStoreClient.open():494] set_ugi() not successful, Likely cause: new client talking to old server. Continuing without it.
org.apache.thrift.transport.TTransportException: null
	at com.starrocks.connector.hive.HiveMetaClient.getClient(HiveMetaClient.java:156)`, StarRocks, HandshakeFailed, "HADOOP_USER_NAME"},
	{`ERROR 1064 (HY000): Unexpected exception: Failed to fetch current notification event id, msg: Unable to instantiate com.starrocks.connector.hive.HiveMetaStoreThriftClient`,
		StarRocks, doctor.NotificationsUnauthorized, "--notifications"},
	{`Failed to get current notification event id`, "", doctor.NotificationsUnauthorized, "HADOOP_USER_NAME"},
	{`ERROR 1064 (HY000): hdfsOpenFile failed, file=hdfs://nn/w/t/0.orc. err_msg: IOException: Filesystem closed`, StarRocks, FilesystemClosed, "hdfs_client_max_cache_size"},
	{`ERROR 1064 (HY000): hdfsOpenFile failed, path=hdfs://nn/w/t/0.orc, error=FileNotFoundException: File does not exist: /w/t/0.orc`, StarRocks, doctor.CacheStale, "remote_file_cache_ttl_sec"},
	{`com.starrocks.common.DdlException: get partitions from hive metastore failed: java.net.SocketTimeoutException: Read timed out`, StarRocks, doctor.SlowCalls, "hive_meta_store_timeout_s"},
	{`Query 20260131_000050_00000_5adaa failed: Failed connecting to Hive metastore: [lake.data.svc:9083]
io.trino.spi.TrinoException: Failed connecting to Hive metastore: [lake.data.svc:9083]
Caused by: org.apache.thrift.transport.TTransportException: lake.data.svc:9083: java.net.UnknownHostException: lake.data.svc`, Trino, doctor.DNSFailure, "--metastore thrift://lake.data.svc:9083"},
	{`Query 20260131_000050_00000_5adaa failed: Failed connecting to Hive metastore: [lake:9083]`, Trino, ConnectionFailed, "hive.metastore.uri"},
	{`io.trino.spi.TrinoException: Metadata not found in metadata location for table sales.orders`, Trino, doctor.BrokenPointer, "hms-operator repair sales.orders "},
	{`io.trino.spi.TrinoException: Partition location does not exist: s3://lake/t/day=2`, Trino, doctor.LocationGone, "flush_metadata_cache"},
	{`org.apache.iceberg.exceptions.NotFoundException: Location does not exist: s3://lake/t/metadata/00002-a.metadata.json
Caused by: software.amazon.awssdk.services.s3.model.NoSuchKeyException: The specified key does not exist. (Service: S3, Status Code: 404)`, "", doctor.BrokenPointer, "--dry-run"},
	{`org.apache.iceberg.exceptions.CommitFailedException: Timed out after 181159 ms waiting for lock on sales.orders
	at org.apache.spark.sql.execution.datasources.v2.V2TableWriteExec.writeWithV2`, Spark, doctor.StaleLocks, "--database-url"},
	{`INFO metastore: Trying to connect to metastore with URI thrift://hms:9083
MetaException(message:Could not connect to meta store using any of the URIs provided. Most recent failure: org.apache.thrift.transport.TTransportException: java.net.ConnectException: Connection refused (Connection refused)
	at org.apache.spark.sql.hive.client.HiveClientImpl.client`, Spark, doctor.ConnectionRefused, "thrift://hms:9083"},
	{`org.apache.thrift.TApplicationException: Invalid method name: 'get_table'`, "", RemovedCall, "gateway"},
	{`javax.security.sasl.SaslException: GSS initiate failed [Caused by GSSException: No valid credentials provided (Mechanism level: Failed to find any Kerberos tgt)]`, "", doctor.TicketExpired, "kinit"},
	{`javax.security.sasl.SaslException: GSS initiate failed
Caused by: KrbException: Clock skew too great (37) - PROCESS_TGS`, "", doctor.ClockSkew, "NTP"},
	{`GSSException: No valid credentials provided (Mechanism level: Server not found in Kerberos database (7) - LOOKING_UP_SERVER)`, "", doctor.WrongServicePrincipal, "_HOST"},
	{`KrbException: Specified version of key is not available (44)`, "", doctor.KeytabStale, "ktadd"},
	{`java.io.InterruptedIOException: getFileStatus on s3a://lake/t: com.amazonaws.SdkClientException: Unable to execute HTTP request: Timeout waiting for connection from pool
Caused by: com.amazonaws.SdkClientException: Unable to execute HTTP request: Timeout waiting for connection from pool`, "", doctor.S3APoolTooSmall, "fs.s3a.connection.maximum"},
	{`AmazonS3Exception: The AWS Access Key Id you provided does not exist in our records. (Service: Amazon S3; Status Code: 403; Error Code: InvalidAccessKeyId)`, "", doctor.CredentialsInvalid, "aws.s3.access_key"},
	{`AmazonS3Exception: Please reduce your request rate. (Service: Amazon S3; Status Code: 503; Error Code: SlowDown)`, "", doctor.Throttled, "prefixes"},
	{`java.net.ConnectException: Call From be1/10.0.0.2 to nn:8020 failed on connection exception: java.net.ConnectException: Connection refused`, "", doctor.HDFSUnreachable, "NameNode"},
	{`org.apache.hadoop.security.AccessControlException: Permission denied: user=starrocks, access=READ_EXECUTE, inode="/warehouse":hive:hive:drwx------`, "", AccessDenied, "hadoop_env.sh"},
	{`java.sql.SQLException: Access denied for user 'hive'@'10.0.0.7' (using password: YES)`, "", doctor.DatabaseAccessDenied, "--database-url"},
	{`MetaException(message:Hive Schema version 4.0.0 does not match metastore's schema version 3.1.0 Metastore is not upgraded or corrupt)`, "", doctor.SchemaMismatch, "upgradeSchema"},
}

func encode(t interface{ Fatal(...any) }, explanation *Explanation) string {
	encoded, err := json.Marshal(explanation)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestSamples(t *testing.T) {
	for _, sample := range samples {
		explanation := Text(sample.log)
		if have := encode(t, explanation); explanation.Engine != sample.engine || len(explanation.Findings) != 1 ||
			explanation.Findings[0].Cause != sample.cause || !strings.Contains(have, sample.words) {
			t.Errorf("want only %s of %q, with %q, for:\n%s\nhave %s", sample.cause, sample.engine, sample.words, sample.log, have)
		}
	}
}

func TestEveryPhraseLeadsToItsOwnRule(t *testing.T) {
	for _, r := range rules {
		for _, phrase := range r.phrases {
			findings := Text("noise\n" + strings.ReplaceAll(phrase, gap, " x ")).Findings
			if len(findings) != 1 || findings[0].Cause != r.cause || findings[0].Line != 2 || findings[0].Fix == "" || strings.Contains(findings[0].Next, "$") {
				t.Errorf("%q gives %+v", phrase, findings)
			}
		}
	}
}

func TestUnrelatedErrorsAreNotExplained(t *testing.T) {
	for _, log := range []string{
		"ERROR 1045 (28000): Access denied for user 'root'", // StarRocks's own login
		"line 1:8: Column 'x' cannot be resolved",
		"java.net.ConnectException: Connection refused",
	} {
		if findings := Text(log).Findings; len(findings) > 0 {
			t.Errorf("%q gives %+v", log, findings)
		}
	}
}

func TestNoSecretIsRepeated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[0-9]{5}[a-z]{0,8}`).Draw(t, "secret")
		leaks := []string{"password=" + secret, `"aws.s3.secret_key" = "` + secret + `"`, "thrift://hive:" + secret + "@hms:9083", "thrift://hive:" + secret + "/x@hms", "Bearer " + secret}
		sample := rapid.SampledFrom(samples).Draw(t, "sample")
		words := strings.Split(sample.log, " ")
		at := rapid.IntRange(0, len(words)).Draw(t, "place")
		log := strings.Join(slices.Insert(words, at, rapid.SampledFrom(leaks).Draw(t, "leak")), " ")
		if have := encode(t, Text(log)); strings.Contains(have, secret[:5]) {
			t.Fatalf("%s\ngives %s", log, have)
		}
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputIsBounded(t *testing.T) {
	for complaint, input := range map[string]io.Reader{"32 MiB": endless{}, "empty": strings.NewReader(" \n"), "zcat": strings.NewReader("\x1f\x8b\x08")} {
		if _, err := Read(input); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("want %q, have %v", complaint, err)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		lines := strings.Split(strings.ToLower(log), "\n")
		for _, finding := range Text(log).Findings {
			for part := range strings.SplitSeq(strings.ToLower(finding.Matched), gap) {
				if !strings.Contains(lines[finding.Line-1], part) {
					t.Fatalf("line %d has no %q", finding.Line, part)
				}
			}
			if strings.ContainsAny(finding.Next, "$`;&|<>'\"\\\n") {
				t.Fatalf("the log steers the command %q", finding.Next)
			}
		}
	})
}
