//go:build e2e && full

package lake

import (
	"bytes"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"hms-operator.io/hms-operator/internal/kerberos"
	"hms-operator.io/hms-operator/internal/repair"
	"hms-operator.io/hms-operator/test/fixture"
)

func TestFullKerberosIntegrity(t *testing.T) { securityLayer(t, "3.1.3", "integrity") }

func TestFullKerberizedHDFS(t *testing.T) {
	r := newRealm(t)
	cluster, confDir, err := r.KerberizedHDFS(r.kdc)
	fixture.Check(err)
	options := hdfs.ClientOptionsFromConf(fixture.Must(hadoopconf.Load(confDir)))
	options.KerberosClient = fixture.Must((&kerberos.Login{Keytab: r.keytab}).NewClient())
	files := fixture.Must(hdfs.NewClient(options))
	defer files.Close()

	// The table's metadata moves from S3, all but its newest file.
	table := usualTable(t, 2)
	root, _, _ := strings.Cut(table.newest(), "/metadata/")
	moved := func(version int) string { return "/t/metadata/" + path.Base(table.versions[version]) }
	fixture.Check(files.MkdirAll("/t/metadata", 0o755))
	for version := range 2 {
		file := fixture.Must(files.Create(moved(version)))
		fixture.Must(file.Write(bytes.ReplaceAll(objects.Read(table.versions[version]), []byte(root+"/metadata/0000"), []byte(cluster.URI+"/t/metadata/0000"))))
		fixture.Eventually(t, time.Minute, file.Close) // it fails until the NameNode has heard of the block
	}
	table.pointAt(cluster.URI+moved(2), cluster.URI+moved(1))

	table.environment = []string{"HADOOP_CONF_DIR=" + confDir}
	wantText(t, table.wantUntouched(repair.Failed, repair.StoreError).Message, "run kinit")
	table.wantRepaired(repair.MetadataMissing, cluster.URI+moved(1), repair.Proven, "--kerberos-keytab", r.keytab)
	table.environment = append(table.environment, "KRB5CCNAME="+r.tickets)
	table.wantHealthy()
}
