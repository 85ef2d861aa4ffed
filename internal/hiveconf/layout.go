// Package hiveconf turns a metastore's settings into Hive's and Hadoop's configuration files.
package hiveconf

// Where things are in a metastore's pod. The launcher and the rendered files must agree on these.
const (
	ConfigDir = "/etc/hms-operator/conf"
	// DataDir is Derby's volume. What is kept under it must open in every later release.
	DataDir   = "/var/lib/hive"
	DerbyDir  = DataDir + "/derby"
	Warehouse = DataDir + "/warehouse"
	// SecretsDir is in memory.
	SecretsDir      = "/run/hms-operator"
	CredentialsFile = SecretsDir + "/credentials.jceks"

	// HivePort is on loopback, behind the gateway.
	HivePort = 9084
)

// The variables that the launcher sets, for what only the running pod can know.
const (
	// SSLModeVariable stands in for the "prefer" that MariaDB's driver lacks.
	SSLModeVariable = "HMS_JDBC_SSL_MODE"
	// S3ProviderVariable names the default credential chain of the image's AWS SDK.
	S3ProviderVariable = "HMS_S3_CREDENTIALS_PROVIDER"
)

// PasswordProperty reaches Hive only through the credentials file, because Hadoop would expand a
// ${...} inside a password that came any other way.
const PasswordProperty = "javax.jdo.option.ConnectionPassword"
