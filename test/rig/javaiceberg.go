package rig

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
)

// JavaOptions configures a Java Iceberg client.
type JavaOptions struct {
	// Locks makes commits take the metastore's lock. Without it they rely on its compare-and-swap,
	// which Hive 3.1.3 ignores and Hive 4.0 fails on Derby.
	Locks bool
	// Config holds more Hadoop properties.
	Config map[string]string
}

// JavaIceberg starts Java Iceberg's HiveCatalog on the Hive 2.3 client, as Spark runs it. store
// may be nil. It needs a Gateway in front of Hive 4.0.1, and reaches S3, HDFS and local files.
func (r *Rig) JavaIceberg(metastoreURI string, store *S3, options JavaOptions) (*Client, error) {
	tools := map[string]string{}
	for _, name := range []string{"iceberg-client", "iceberg", "hive-2.3.10"} {
		folder, err := Tool(name)
		if err != nil {
			return nil, err
		}
		tools[name] = folder
	}
	dir, err := r.newFolder("java-iceberg")
	if err != nil {
		return nil, err
	}
	j, err := newJVM("java-17", dir, false)
	if err != nil {
		return nil, err
	}
	j.classPath = slices.Concat(j.classPath,
		[]string{tools["iceberg-client"], filepath.Join(tools["iceberg"], "*")}, hiveClassPath(tools["hive-2.3.10"]))

	properties := map[string]string{
		"hive.metastore.uris":                    metastoreURI,
		warehouseProperty:                        "file:" + filepath.Join(dir, "warehouse"),
		"hadoop.tmp.dir":                         dir,
		"iceberg.engine.hive.lock-enabled":       strconv.FormatBool(options.Locks),
		"iceberg.hive.lock-check-min-wait-ms":    "10",
		"iceberg.hive.lock-check-max-wait-ms":    "100",
		"iceberg.hive.lock-creation-min-wait-ms": "10",
		"iceberg.hive.lock-creation-max-wait-ms": "100",
		// The default keeps a checksum beside each file, which a test that edits the file would break.
		"fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
	}
	if store != nil {
		properties[warehouseProperty] = s3Warehouse
		maps.Copy(properties, store.hadoopProperties())
	}
	maps.Copy(properties, options.Config)
	return r.startClient(j.command("IcebergClient"), dir, properties)
}
