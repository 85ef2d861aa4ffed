//go:build e2e && full

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"hms-operator.io/hms-operator/test/fixture"
)

// nameService is a name that only Hadoop's configuration can resolve, as in an HA pair.
const nameService = `<configuration>
<property><name>dfs.nameservices</name><value>pair</value></property>
<property><name>dfs.ha.namenodes.pair</name><value>down,up</value></property>
<property><name>dfs.namenode.rpc-address.pair.down</name><value>%s:1</value></property>
<property><name>dfs.namenode.rpc-address.pair.up</name><value>%s</value></property>
<property><name>dfs.client.failover.proxy.provider.pair</name><value>org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider</value></property>
</configuration>`

func TestFullClientsOnHDFS(t *testing.T) {
	s := newSpace(t, "clients-hdfs")
	store := fixture.Must(servers.HDFSOn(nodeIP))
	t.Cleanup(func() { fixture.Check(store.DataNode.Stop()); fixture.Check(store.NameNode.Stop()) })
	folder := t.TempDir()
	for name, content := range map[string]string{"core-site.xml": "<configuration/>", "hdfs-site.xml": fmt.Sprintf(nameService, nodeIP, store.Addr)} {
		fixture.Check(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	s.kubectl("create", "configmap", "hadoop", "--from-file", folder)
	s.apply("HiveMetastore", "lake", `warehouse: "hdfs://pair/warehouse", hadoopConfigRef: {name: hadoop}`)

	options := s.clientOptions()
	options.Env = []string{"HADOOP_CONF_DIR=" + folder}
	for _, catalog := range []string{"trino-hive.properties", "trino-iceberg.properties"} {
		options.Files[catalog] += "hive.config.resources=" + filepath.Join(folder, "hdfs-site.xml") + "\n"
	}
	engines := s.startEngines(options, spark, trino)
	files := fixture.Must(hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{store.Addr}, User: "test"}))
	defer files.Close()
	for _, e := range engines {
		// Before any table is written, only the metastore can have made this.
		fixture.Must(files.Stat("/warehouse/" + e.name + ".db"))
		e.useHive()
		e.useIceberg()
	}

	writer := engines[0]
	writer.run("INSERT INTO %s VALUES 3", writer.events())
	lost := fixture.Must(writer.Query("SELECT file FROM " + writer.events() + ".metadata_log_entries ORDER BY timestamp DESC"))[0][0]
	fixture.Check(files.Remove(strings.TrimPrefix(lost, "hdfs://pair")))
	writer.wantLost(writer.events(), lost)
	s.repairEvents(1)
	for _, e := range engines {
		e.wantIDs(writer.events(), "true", "1 2")
	}
}
