package rig

import (
	"maps"
	"path/filepath"
)

const warehouseProperty = "hive.metastore.warehouse.dir"

// metastoreProperties uses the hive.metastore.* spellings, which every release knows, and which
// lose to a caller's metastore.* twin.
func metastoreProperties(dir string, options MetastoreOptions) map[string]string {
	properties := map[string]string{
		warehouseProperty:                           "file:" + filepath.Join(dir, "warehouse"),
		"hadoop.tmp.dir":                            dir,
		"hive.metastore.thrift.bind.host":           loopback,
		"hive.metastore.server.min.threads":         "4",
		"metastore.task.threads.always":             metastorePackage + "events.EventCleanerTask", // has no twin in 3.x
		"hive.metastore.metadata.transformer.class": " ",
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
		properties[warehouseProperty] = "s3a://" + Bucket + "/"
		maps.Copy(properties, options.S3.hadoopProperties())
	}
	maps.Copy(properties, options.Config)
	return properties
}
