package rig

const hdfsPrincipal = "hdfs/" + loopback + "@" + Realm

// KerberizedHDFS starts one that demands Kerberos, and seals both its calls and its data.
func (r *Rig) KerberizedHDFS(kdc *KDC) (*HDFS, error) {
	keytab, err := kdc.AddPrincipal(hdfsPrincipal)
	if err != nil {
		return nil, err
	}
	return r.startHDFS(loopback, map[string]string{
		"hadoop.security.authentication":  "kerberos",
		"hadoop.rpc.protection":           "privacy",
		"dfs.namenode.kerberos.principal": hdfsPrincipal,
		"dfs.namenode.keytab.file":        keytab,
		"dfs.datanode.kerberos.principal": hdfsPrincipal,
		"dfs.datanode.keytab.file":        keytab,
		"dfs.block.access.token.enable":   "true",
		"dfs.data.transfer.protection":    "privacy",
		"ignore.secure.ports.for.testing": "true", // in place of HTTPS for the web pages
	}, "-Djava.security.krb5.conf="+kdc.ConfigPath)
}
