package rig

import (
	"maps"
	"path/filepath"
)

const (
	warehouseProperty = "hive.metastore.warehouse.dir"
	s3Warehouse       = "s3a://" + Bucket + "/"
)

// metastoreProperties uses the hive.metastore.* spellings, which every release knows, and which
// lose to a caller's metastore.* twin.
func metastoreProperties(dir string, options MetastoreOptions) map[string]string {
	properties := map[string]string{
		warehouseProperty:                      "file:" + filepath.Join(dir, "warehouse"),
		"hadoop.tmp.dir":                       dir,
		"hive.metastore.thrift.bind.host":      loopback,
		"hive.metastore.server.min.threads":    "4",
		"metastore.task.threads.always":        metastorePackage + "events.EventCleanerTask", // has no twin in 3.x
		"metastore.metadata.transformer.class": " ",                                          // has no twin
	}
	if options.Version != "2.3.10" {
		properties["hive.metastore.expression.proxy"] = metastorePackage + "DefaultPartitionExpressionProxy"
	}

	driver, url := "org.apache.derby.jdbc.EmbeddedDriver", "jdbc:derby:"+filepath.Join(dir, "derby")+";create=true"
	user, password := "APP", "APP"
	if d := options.Database; d != nil {
		driver, url = d.dialect().jdbc(d)
		user, password = d.User, d.Password
	}
	properties["javax.jdo.option.ConnectionDriverName"] = driver
	properties["javax.jdo.option.ConnectionURL"] = url
	properties["javax.jdo.option.ConnectionUserName"] = user
	properties["javax.jdo.option.ConnectionPassword"] = password

	if options.S3 != nil {
		properties[warehouseProperty] = s3Warehouse
		maps.Copy(properties, options.S3.hadoopProperties())
	}
	maps.Copy(properties, emulatedStoreProperties(dir))
	maps.Copy(properties, options.Config)
	return properties
}

// emulatedStoreProperties lets a table lie in the rig's GCS or Azure, for which these servers have
// no connector. All that a metastore does there is make the table's folder, so it makes it in dir.
func emulatedStoreProperties(dir string) map[string]string {
	const mountTable = "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"
	return map[string]string{
		"fs.gs.impl":    mountTable,
		"fs.abfs.impl":  mountTable,
		"fs.abfss.impl": mountTable,
		"fs.viewfs.mounttable." + Bucket + ".linkFallback":         "file://" + dir,
		"fs.viewfs.mounttable." + azureAuthority + ".linkFallback": "file://" + dir,
	}
}
