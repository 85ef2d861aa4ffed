package rig

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
)

// PyIceberg starts a PyIceberg client. store may be nil; extra holds more catalog properties.
// It needs a Gateway in front of Hive 4.0.1, and cannot reach HDFS.
func (r *Rig) PyIceberg(metastoreURI string, store *S3, extra map[string]string) (*Client, error) {
	root, err := projectRoot()
	if err != nil {
		return nil, err
	}
	environment, err := Tool("pyiceberg")
	if err != nil {
		return nil, err
	}
	dir, err := r.newFolder("pyiceberg")
	if err != nil {
		return nil, err
	}
	properties := map[string]string{"uri": metastoreURI}
	if store != nil {
		properties["s3.endpoint"] = store.Endpoint
		properties["s3.region"] = Region
		properties["s3.access-key-id"] = store.AccessKey
		properties["s3.secret-access-key"] = store.SecretKey
	}
	maps.Copy(properties, extra)

	cmd := exec.Command(filepath.Join(environment, "bin", "python"), filepath.Join(root, "test", "rig", "python", "iceberg_client.py"))
	// Otherwise gcsfs asks Google what kind of bucket it has, whatever its endpoint is.
	cmd.Env = append(os.Environ(), "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT=false")
	return r.startClient(cmd, dir, properties)
}
