package hiveconf

import (
	"net/url"
	"strconv"

	"hms-operator.io/hms-operator/internal/catalog"
	"hms-operator.io/hms-operator/internal/database"
)

const (
	metastorePackage = "org.apache.hadoop.hive.metastore."
	s3aFileSystem    = "org.apache.hadoop.fs.s3a.S3AFileSystem"
)

// property is a default of ours.
type property struct {
	name, value string
	// twin is Hive's other spelling of the name. The pairs follow no rule.
	twin string
	// fixed is why the user cannot override the property, if so.
	fixed string
}

func (s Settings) defaults() []property {
	const behindGateway = "the gateway expects Hive there"
	properties := []property{
		{name: "metastore.thrift.port", twin: "hive.metastore.port", value: strconv.Itoa(HivePort), fixed: behindGateway},
		{name: "metastore.thrift.bind.host", twin: "hive.metastore.thrift.bind.host", value: "127.0.0.1", fixed: behindGateway},
		{name: "metastore.warehouse.dir", twin: "hive.metastore.warehouse.dir", value: s.Warehouse},
		// The default transformer rewrites locations and breaks Trino's INSERT. One space turns it off.
		{name: "metastore.metadata.transformer.class", twin: "hive.metastore.metadata.transformer.class", value: " "},
		// The defaults of these two name classes of hive-exec, which a standalone metastore lacks.
		{name: "metastore.expression.proxy", twin: "hive.metastore.expression.proxy", value: metastorePackage + "DefaultPartitionExpressionProxy"},
		{name: "metastore.task.threads.always", value: metastorePackage + "events.EventCleanerTask"},
		// Without housekeeping, the lock of one killed Iceberg writer blocks its table for good.
		{name: "metastore.housekeeping.threads.on", twin: "hive.metastore.housekeeping.threads.on", value: "true"},
		{name: "metastore.task.threads.remote", value: metastorePackage + "txn.service.AcidHouseKeeperService"},
		{name: "metastore.server.min.threads", twin: "hive.metastore.server.min.threads", value: "16"},
		{name: "hadoop.security.credential.provider.path", value: "localjceks://file" + CredentialsFile, fixed: "the database's password is kept there"},
		{name: "hadoop.tmp.dir", value: "/tmp"},
	}
	return append(append(properties, s.databaseDefaults()...), s.s3Defaults()...)
}

func (s Settings) databaseDefaults() []property {
	if s.Database == nil {
		return []property{
			{name: "javax.jdo.option.ConnectionURL", value: "jdbc:derby:" + DerbyDir, fixed: "Derby must stay on its volume"},
			{name: "javax.jdo.option.ConnectionUserName", value: "APP", fixed: "Derby's schema belongs to that user"},
			{name: catalog.LockOnlyProperty, value: "true"},
		}
	}
	driver, address := mariadbURL(*s.Database)
	if s.Database.Engine == database.Postgres {
		driver, address = postgresURL(*s.Database)
	}
	return []property{
		{name: "javax.jdo.option.ConnectionDriverName", value: driver},
		{name: "javax.jdo.option.ConnectionURL", value: address},
		{name: "javax.jdo.option.ConnectionUserName", value: "${env." + database.UserVariable + "}", fixed: "it comes from database.secretRef"},
		// Replicas, in any cluster, elect the one that does the housekeeping through the database.
		{name: "metastore.housekeeping.leader.election", value: "lock"},
	}
}

// mariadbURL serves MySQL too: Connector/J is GPL, and stops the metastore on a MariaDB server.
func mariadbURL(config database.Config) (driver, address string) {
	mode := map[database.TLSMode]string{
		database.TLSDisable: "disable", database.TLSRequire: "trust", database.TLSVerifyFull: "verify-full",
		database.TLSPrefer: "${env." + SSLModeVariable + "}",
	}[config.TLS]
	// Hive before 4.0 fails every lock on a server that calls itself MariaDB.
	address = "jdbc:mariadb://" + config.Address() + "/" + config.Name + "?useMysqlMetadata=true&allowPublicKeyRetrieval=true&sslMode=" + mode
	if config.CAFile != "" {
		address += "&serverSslCert=" + config.CAFile
	}
	return "org.mariadb.jdbc.Driver", address
}

func postgresURL(config database.Config) (driver, address string) {
	options := url.Values{"sslmode": {string(config.TLS)}}
	if config.CAFile != "" {
		options.Set("sslrootcert", config.CAFile)
	} else if config.TLS == database.TLSVerifyFull {
		options.Set("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory")
	}
	return "org.postgresql.Driver", "jdbc:postgresql://" + config.Address() + "/" + config.Name + "?" + options.Encode()
}

func (s Settings) s3Defaults() []property {
	properties := []property{
		{name: "fs.s3.impl", value: s3aFileSystem},
		{name: "fs.s3n.impl", value: s3aFileSystem},
		// S3A's own chain skips web identity, and would silently take the node's role.
		{name: "fs.s3a.aws.credentials.provider", value: "${env." + S3ProviderVariable + "}"},
	}
	region, pathStyle := s.S3.Region, s.S3.Endpoint != ""
	if s.S3.Endpoint != "" {
		properties = append(properties, property{name: "fs.s3a.endpoint", value: s.S3.Endpoint})
		if region == "" {
			region = "us-east-1"
		}
	}
	if region != "" {
		properties = append(properties, property{name: "fs.s3a.endpoint.region", value: region})
	}
	if s.S3.PathStyle != nil {
		pathStyle = *s.S3.PathStyle
	}
	return append(properties, property{name: "fs.s3a.path.style.access", value: strconv.FormatBool(pathStyle)})
}
