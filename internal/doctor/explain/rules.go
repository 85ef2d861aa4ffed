package explain

import (
	"slices"

	"hms-operator.io/hms-operator/internal/doctor"
)

// gap joins the parts of a phrase, which must all be on one line, in any order and letter case.
const gap = " ... "

type rule struct {
	class   doctor.Class
	cause   doctor.Cause
	phrases []string
	meaning string
	// fix defaults to the cause's own.
	fix      string
	next     string
	settings []Setting
	// vague marks a symptom of many causes, which is named only if no rule before it fits.
	vague bool
	// follows is an earlier cause that also brings this rule's phrases about.
	follows doctor.Cause
}

type phrases = []string

// rules go from the deepest causes to the symptoms that they bring about.
var rules = slices.Concat(kerberosRules, databaseRules, storageRules, metastoreRules, metadataRules, vagueRules)

func kerberosRule(cause doctor.Cause, meaning string, signs ...string) rule {
	return rule{class: doctor.Kerberos, cause: cause, meaning: meaning, phrases: signs, next: examineKerberos, settings: kerberosSettings}
}

var kerberosRules = []rule{
	kerberosRule(doctor.ClockSkew, "The clocks of this machine and of the KDC or the server differ by more than five minutes.", "Clock skew too great"),
	kerberosRule(doctor.WrongServicePrincipal, "The KDC does not know the service principal that the client asked for.", "Server not found in Kerberos database"),
	kerberosRule(doctor.PrincipalRejected, "The client's principal is unknown to the KDC, or locked.", "Client not found in Kerberos database", "credentials have been revoked"),
	kerberosRule(doctor.NoCommonEncryption, "The keytab, krb5.conf and the KDC have no encryption type in common.",
		"KDC has no support for encryption type", "no supported default etypes", "Encryption type ... is not supported/enabled", "Cannot find key of appropriate type"),
	kerberosRule(doctor.PreauthFailed, "The KDC found the client's key or password wrong.", "Pre-authentication information was invalid", "Preauthentication failed"),
	kerberosRule(doctor.KeytabStale, "A keytab holds an older key than the KDC does.",
		"Specified version of key is not available", "Checksum failed", "Integrity check on decrypted field failed"),
	kerberosRule(doctor.KeytabMissing, "The keytab is not there.", "Key table file ... not found", "Keytab ... does not exist"),
	kerberosRule(doctor.KeytabLacksPrincipal, "The keytab cannot be read, or has no key for the principal.", "Unable to obtain password from user", "Keytab contains no suitable keys"),
	kerberosRule(doctor.KDCUnreachable, "No KDC of the realm answers.",
		"Cannot contact any KDC", "Cannot locate KDC", "LoginException ... Receive timed out", "LoginException ... Connection refused", "ICMP Port Unreachable"),
	{
		class: doctor.Kerberos, cause: doctor.TicketExpired, phrases: phrases{"Ticket expired", "Failed to find any Kerberos tgt"},
		meaning: "The process has no ticket, or its ticket has expired.", next: examineTickets, settings: kerberosSettings,
	},
}

func databaseRule(cause doctor.Cause, meaning string, signs ...string) rule {
	return rule{class: doctor.Database, cause: cause, meaning: meaning, phrases: signs, next: examineDatabase}
}

var databaseRules = []rule{
	databaseRule(doctor.DatabaseAccessDenied, "The metastore's database refuses its user or password.",
		"Access denied for user ... SQL", "Access denied for user ... JDO", "Access denied for user ... MetaException", "password authentication failed for user"),
	databaseRule(doctor.ConnectionsNearLimit, "The metastore's database has no connection to spare.",
		"Too many connections", "sorry, too many clients already", "remaining connection slots are reserved", "max_user_connections"),
	databaseRule(doctor.DatabaseUnreachable, "The metastore cannot reach its database.",
		"Communications link failure", "PSQLException ... Connection to ... refused", "Socket fail to connect to"),
	databaseRule(doctor.SchemaMismatch, "The schema is of another Hive release.", "does not match metastore's schema version"),
	databaseRule(doctor.SchemaMissing, "The database lacks the metastore's tables.", "Version information not found in metastore", "Required table missing"),
	databaseRule(doctor.StaleLocks, "Another writer holds the table's lock. If that lasts, the writer is probably dead.", "Timed out after ... waiting for lock on", "Waiting for lock on table"),
	{
		class: doctor.Database, cause: LockTableDamaged, phrases: phrases{"Incorrect result size: expected 1"}, next: examineDatabase,
		meaning: "A table that must hold one row holds several, as can happen in an upgrade.",
		fix:     "Stop the metastores, and leave only the row with the highest value in each of NEXT_LOCK_ID and TXN_LOCK_TBL.",
	},
}

func storageRule(cause doctor.Cause, settings []Setting, meaning string, signs ...string) rule {
	return rule{class: doctor.Storage, cause: cause, meaning: meaning, phrases: signs, next: examineStore, settings: settings}
}

var storageRules = []rule{
	{
		class: doctor.Storage, cause: FilesystemClosed, phrases: phrases{"Filesystem closed", "FileSystem is closed"}, next: examine, settings: closedSettings,
		meaning: "Hadoop shares one cached client among threads, and one of them closed it, or a full cache evicted it.",
		fix:     "The servers are not at fault. Change the engine's setting.",
	},
	{
		class: doctor.Storage, cause: doctor.S3APoolTooSmall, phrases: phrases{"Timeout waiting for connection from pool"}, settings: poolSettings,
		meaning: "More threads read S3 than the pool has connections.", next: "HADOOP_CONF_DIR=ENGINE_CONF_FOLDER " + examine,
	},
	storageRule(doctor.Throttled, nil, "The store limits the rate of requests.", "Please reduce your request rate", "SlowDown ... 503", "Slow Down ... 503"),
	storageRule(doctor.WrongRegion, endpointSettings, "The request was signed for, or sent to, another region than the bucket's.",
		"AuthorizationHeaderMalformed", "authorization header is malformed", "PermanentRedirect", "must be addressed using the specified endpoint", "The bucket is in this region"),
	storageRule(doctor.CredentialsInvalid, credentialSettings, "The store does not accept the keys.", "InvalidAccessKeyId", "Access Key Id you provided does not exist",
		"SignatureDoesNotMatch", "signature we calculated does not match", "ExpiredToken", "provided token has expired"),
	storageRule(doctor.CredentialsMissing, credentialSettings, "The process found no S3 credentials.",
		"No AWS Credentials provided", "Unable to load credentials from", "Unable to load AWS credentials"),
	storageRule(doctor.BucketMissing, endpointSettings, "The endpoint has no such bucket.", "NoSuchBucket", "specified bucket does not exist", "UnknownStoreException"),
	storageRule(doctor.CertificateUntrusted, nil, "The JVM does not trust the store's certificate.", "PKIX path ... Unable to execute HTTP request", "curlCode: 60"),
	storageRule(doctor.WrongEndpoint, endpointSettings, "The store's endpoint does not answer.",
		"Unable to execute HTTP request", "Received an UnknownHostException when attempting to interact with a service", "curlCode: 6,", "curlCode: 7,"),
	storageRule(doctor.ListDenied, credentialSettings, "The store refuses these credentials the right to list or read.",
		"Status Code: 403", "AccessDeniedException: s3", "not authorized to perform: s3:"),
	{
		class: doctor.Storage, cause: doctor.HDFSSafeMode, phrases: phrases{"Name node is in safe mode", "SafeModeException"},
		meaning: "The NameNode takes no writes.", next: examine,
	},
	{
		class: doctor.Storage, cause: doctor.HDFSUnreachable, meaning: "No active NameNode answers.", next: examine,
		phrases: phrases{"failed on connection exception", "is not supported in state standby", "IllegalArgumentException: java.net.UnknownHostException"},
	},
	{
		class: doctor.Storage, cause: AccessDenied, phrases: phrases{"Permission denied: user="}, settings: userSettings, next: "HADOOP_USER_NAME=USER " + examine + " --try-write",
		meaning: "HDFS refuses the user that the engine runs as.", fix: "Run the engine as a user that may use the warehouse, or grant this one access.",
	},
}

var metastoreRules = []rule{
	{
		class: doctor.Metastore, cause: RemovedCall, phrases: phrases{"Invalid method name: 'get_table'", "Invalid method name: 'get_table_objects_by_name'"},
		meaning: "Hive 4.0.1 removed a call that this client still makes.", next: "hms-operator gateway --listen :9083 --upstream HIVE_HOST:PORT",
		fix: "Put the gateway before Hive. A HiveMetastore has it unless spec.gateway.enabled is false.",
	},
	{
		class: doctor.Metastore, cause: doctor.SASLRequired, phrases: phrases{"Invalid status -128"}, settings: kerberosSettings,
		meaning: "A client made a plain call to a server that wants SASL (Kerberos).", next: examine,
	},
	{
		class: doctor.Metastore, cause: doctor.TLSFailed, phrases: phrases{"TTransportException ... SSLHandshakeException", "TTransportException ... SSLException"},
		meaning: "The client and the metastore disagree about TLS, or about its certificate.", next: examine + " --metastore-tls",
	},
	{
		class: doctor.Metastore, cause: doctor.DNSFailure, phrases: phrases{"TTransportException ... UnknownHostException"}, settings: uriSettings,
		meaning: "The engine cannot resolve the metastore's name.", next: examine,
	},
	{
		class: doctor.Metastore, cause: doctor.ConnectionRefused, phrases: phrases{"TTransportException ... Connection refused"}, settings: uriSettings,
		meaning: "Nothing listens at the metastore's address.", next: examine,
	},
	{
		class: doctor.Network, cause: doctor.HostUnreachable, settings: uriSettings, meaning: "The engine's packets do not reach the metastore.", next: examine,
		phrases: phrases{"TTransportException ... connect timed out", "TTransportException ... Connection timed out", "TTransportException ... No route to host"},
	},
	{
		class: doctor.Metastore, cause: doctor.WorkersExhausted, phrases: phrases{"Task has been rejected by ExecutorService", "ThreadPool is saturated"},
		meaning: "Every worker thread of the metastore is taken.", next: examine,
	},
	{
		class: doctor.Metastore, cause: doctor.TooManyPartitions, phrases: phrases{"Number of partitions scanned ... exceeds limit", "can potentially read more than ... partitions"},
		meaning: "The query asks for more partitions than a limit allows.", next: examine, settings: partitionSettings,
	},
	{
		class: doctor.Metastore, cause: doctor.NotificationsUnauthorized, phrases: phrases{"Internal error processing get_current_notificationEventId", "Internal error processing get_next_notification"},
		meaning: "The metastore refuses this user its notification log.", next: "HADOOP_USER_NAME=USER " + examine + " --notifications", settings: notificationSettings,
	},
}

var metadataRules = []rule{
	{
		class: doctor.Metadata, cause: doctor.BrokenPointer, meaning: "The metastore points to an Iceberg metadata file that is missing or damaged.",
		next: "hms-operator repair $table $metastore --dry-run", fix: "Read what a repair would do, and then run it without --dry-run.",
		phrases: phrases{
			"Metadata not found in metadata location", "ICEBERG_MISSING_METADATA", "Invalid metadata file for table",
			".metadata.json ... NotFoundException", ".metadata.json ... does not exist", ".metadata.json ... Failed to open input stream", ".metadata.json ... Failed to read file",
		},
	},
	{
		class: doctor.Metadata, cause: doctor.LocationGone, phrases: phrases{"location does not exist ... Partition", "location does not exist ... Table", "Input path does not exist", "PATH_NOT_FOUND"},
		meaning: "The metastore, or the engine's cache of it, names a folder that is gone.", next: examineStore, settings: cacheSettings,
	},
	{
		class: doctor.Metadata, cause: doctor.CacheStale, meaning: "The engine looks for files that a writer has replaced, so its cache is probably stale.",
		next: examine + " --cache-ttl 2h", settings: cacheSettings, follows: doctor.BrokenPointer,
		phrases: phrases{
			"underlying files have been updated", "FAILED_READ_FILE.FILE_NOT_EXIST", "File does not exist", "FileNotFoundException ... No such file or directory: s3",
			"specified key does not exist", "NoSuchKey", "hdfsOpenFile failed ... No such file",
		},
	},
}

var vagueRules = []rule{
	{
		vague: true, class: doctor.Kerberos, cause: KerberosFailed, phrases: phrases{"GSS initiate failed", "Client cannot authenticate via"}, next: examineKerberos, settings: kerberosSettings,
		meaning: "A Kerberos login failed. The commonest cause is an expired ticket or a stale keytab.", fix: "Run the doctor where the engine runs, with the engine's keytab.",
	},
	{
		vague: true, class: doctor.Metastore, cause: HandshakeFailed, phrases: phrases{"set_ugi() not successful"}, next: examine, settings: slices.Concat(kerberosSettings, userSettings[:1]),
		meaning: "The client's first call failed. It is seldom an old server, as the message says, but a SASL (Kerberos) or TLS mismatch, or no free worker thread.",
		fix:     "Make hive.metastore.sasl.enabled and hive.metastore.use.SSL the same in the client and the metastore.",
	},
	{
		vague: true, class: doctor.Metastore, cause: doctor.NotificationsUnauthorized, phrases: phrases{"Failed to get current notification event id", "Failed to fetch current notification event id"},
		meaning: "The notification API refuses this user, or the engine did not reach the metastore at all.", next: "HADOOP_USER_NAME=USER " + examine + " --notifications", settings: notificationSettings,
	},
	{
		vague: true, class: doctor.Database, cause: doctor.MetastoreDatabaseDown, phrases: phrases{"Connection is not available, request timed out", "JDODataStoreException", "JDOFatalDataStoreException"},
		meaning: "The metastore runs, but got no connection to its database, or a query there failed.", next: examineDatabase,
	},
	{
		vague: true, class: doctor.Metastore, cause: doctor.SlowCalls, next: examineDatabase, settings: timeoutSettings,
		phrases: phrases{"Read timed out ... TTransportException", "Read timed out ... metastore", "Read timed out ... meta store"},
		meaning: "A call outlasted the engine's time-out: the metastore, its database or the link is slow, or the table has very many partitions.",
	},
	{
		vague: true, class: doctor.Metastore, cause: ConnectionFailed, next: examine, settings: uriSettings,
		phrases: phrases{"Could not connect to meta store", "Failed connecting to Hive metastore", "Failed to connect to Hive Metastore", "Unable to instantiate ... MetaStore", "TTransportException"},
		meaning: "The engine got no working connection to the metastore. The text does not say why.", fix: "Run the doctor where the engine runs.",
	},
}
