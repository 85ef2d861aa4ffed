package rig

import "path/filepath"

const hdfsPrincipal = "hdfs/" + loopback + "@" + Realm

// KerberizedHDFS starts one that demands Kerberos, and seals both its calls and its data.
// It returns a folder for HADOOP_CONF_DIR too.
func (r *Rig) KerberizedHDFS(kdc *KDC) (cluster *HDFS, confDir string, err error) {
	keytab, err := kdc.AddPrincipal(hdfsPrincipal)
	if err != nil {
		return nil, "", err
	}
	cluster, err = r.startHDFS(loopback, func(j *jvm, dir string) error {
		confDir, j.flags = dir, append(j.flags, "-Djava.security.krb5.conf="+kdc.ConfigPath)
		return writeFiles(map[string]string{filepath.Join(dir, "core-site.xml"): siteXML(map[string]string{
			"hadoop.security.authentication":  "kerberos",
			"hadoop.rpc.protection":           "privacy",
			"dfs.namenode.kerberos.principal": hdfsPrincipal,
			"dfs.namenode.keytab.file":        keytab,
			"dfs.datanode.kerberos.principal": hdfsPrincipal,
			"dfs.datanode.keytab.file":        keytab,
			"dfs.block.access.token.enable":   "true",
			"dfs.data.transfer.protection":    "privacy",
			"ignore.secure.ports.for.testing": "true", // in place of HTTPS for the web pages
		})})
	})
	return cluster, confDir, err
}
