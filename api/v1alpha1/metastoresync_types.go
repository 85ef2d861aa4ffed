package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ApproveDropsAnnotation takes the tokens, separated by commas, that a sync's status asks for.
const ApproveDropsAnnotation = "hms-operator.io/approve-drops"

// MetastoreSync publishes a metastore's table changes to Kafka and, with a target, mirrors the
// tables as foreign tables in PostgreSQL. Deleting it leaves the topics and the foreign tables.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=hms,shortName=sync
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Tables",type=integer,JSONPath=`.status.tables`
// +kubebuilder:printcolumn:name="Not mirrored",type=integer,JSONPath=`.status.notMirrored`
// +kubebuilder:printcolumn:name="Lag",type=integer,JSONPath=`.status.lag`
// +kubebuilder:printcolumn:name="Last event",type=date,JSONPath=`.status.lastEvent.time`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label: use at most 63 characters"
type MetastoreSync struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MetastoreSyncSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status MetastoreSyncStatus `json:"status,omitzero"`
}

// MetastoreSyncSpec says which tables go where.
// +kubebuilder:validation:XValidation:rule="has(self.metastoreRef) != has(self.metastore)",message="set exactly one of metastoreRef, for a HiveMetastore, and metastore, for any other"
// +kubebuilder:validation:XValidation:rule="!has(self.metastore) || has(self.metastore.uri)",message="a sync needs the metastore's address: set metastore.uri"
// +kubebuilder:validation:XValidation:rule="has(self.target) || !has(self.applier)",message="only a sync with a target has an applier: set target, or remove applier"
type MetastoreSyncSpec struct {
	// The HiveMetastore whose settings, identity and place in the network the publisher takes.
	// +optional
	MetastoreRef *LocalReference `json:"metastoreRef,omitempty"`
	// A metastore that this operator does not run.
	// +optional
	Metastore *ExternalMetastore `json:"metastore,omitempty"`
	// The metastore's name in events, by which its tables are known. Default: its HOST:PORT.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.:-]+$')",message="use only letters, digits, '_', '.', ':' and '-' in the source"
	// +optional
	Source string `json:"source,omitempty"`
	// The Hive catalogs. Default: hive.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.all(name, name.matches('^[A-Za-z0-9_]+$'))",message="name each catalog in full, with only letters, digits and '_'"
	// +listType=set
	// +optional
	Catalogs []string `json:"catalogs,omitempty"`
	// DATABASE.TABLE globs. Default: every table.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.all(glob, glob.matches('^[^.]+[.][^.]+$'))",message="write each table as DATABASE.TABLE, as in sales.orders, 'sales.*' or '*.*'"
	// +optional
	Tables []string `json:"tables,omitempty"`
	// How often a metastore with no notification log is polled. Default: 1s.
	// +optional
	PollInterval Duration `json:"pollInterval,omitempty"`

	Kafka Kafka `json:"kafka"`
	// The warehouse that gets the foreign tables. Without one, events are only published.
	// +optional
	Target *SyncTarget `json:"target,omitempty"`

	// Stop the pods. They catch up when it is resumed.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// +optional
	Publisher *SyncPod `json:"publisher,omitempty"`
	// +optional
	Applier *SyncPod `json:"applier,omitempty"`
	// Where both pods serve Prometheus metrics. Default: 15888.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +optional
	MetricsPort int32 `json:"metricsPort,omitempty"`
	// +optional
	Monitoring *Monitoring `json:"monitoring,omitempty"`
}

// SyncPod shapes one of a sync's pods.
type SyncPod struct {
	// Default: requests of 50m of CPU and 128Mi of memory, and a limit of 1Gi.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// A strategic merge patch over the pod template, whose container is publisher or applier.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}

// Kafka says how to reach a cluster, and which topics to use.
// +kubebuilder:validation:XValidation:rule="!has(self.topic) || !has(self.topicPrefix)",message="topic is one topic for all catalogs, and topicPrefix names one for each: set only one"
type Kafka struct {
	// Each as HOST:PORT.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=260
	// +kubebuilder:validation:XValidation:rule="self.all(broker, broker.matches('^[^/,@\\\\s]+$'))",message="write each broker as an item of its own, as HOST:9092 with no scheme"
	Brokers []string `json:"brokers"`
	// One topic for all catalogs.
	// +optional
	Topic TopicName `json:"topic,omitempty"`
	// Each catalog's topic is PREFIX_fdb-CATALOG_hms. Default: hms.
	// +optional
	TopicPrefix TopicName `json:"topicPrefix,omitempty"`
	// +optional
	SASL *KafkaSASL `json:"sasl,omitempty"`
	// Connect with TLS. {} trusts the public authorities.
	// +optional
	TLS *KafkaTLS `json:"tls,omitempty"`
}

// TopicName is the name of a Kafka topic, or its start.
// +kubebuilder:validation:MaxLength=170
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.-]+$')",message="use only letters, digits, '_', '.' and '-' in a topic's name"
type TopicName string

// KafkaSASL is a login to Kafka.
type KafkaSASL struct {
	// +kubebuilder:validation:Enum=SCRAM-SHA-256;SCRAM-SHA-512
	Mechanism string `json:"mechanism"`
	// The Secret that holds the user and the password.
	SecretRef DatabaseSecretReference `json:"secretRef"`
}

// KafkaTLS says whom to trust.
type KafkaTLS struct {
	// The authorities that sign the brokers' certificates. Default: the public ones.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`
}

// SyncTarget is a PostgreSQL-family warehouse.
type SyncTarget struct {
	// The server's name or address.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.-]+$') || self.matches('^[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*$')",message="give only the server's name or address, with no scheme or path; a port goes in target.port"
	Host string `json:"host"`
	// Default: 5432.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`
	// The database of the catalog hive, or of the only catalog. It must exist.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Database string `json:"database"`
	// The database of each other catalog. Default: the catalog's name.
	// +optional
	CatalogDatabases map[string]string `json:"catalogDatabases,omitempty"`
	// The Secret that holds the user and the password.
	SecretRef DatabaseSecretReference `json:"secretRef"`
	// Default: encrypt if the server can, with no check of its certificate.
	// +optional
	TLS *DatabaseTLS `json:"tls,omitempty"`

	// The foreign server, which must exist. Default: __hive_auto_sync_server.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Server string `json:"server,omitempty"`
	// The users and roles that get SELECT.
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=set
	// +optional
	Readers []string `json:"readers,omitempty"`
	// Whose table options to start from. Default: file_fdw for a server of that wrapper, and else datalake_fdw.
	// +kubebuilder:validation:Enum=datalake_fdw;file_fdw;none
	// +optional
	Preset string `json:"preset,omitempty"`
	// Table options over the preset's, with placeholders such as {location}. An empty value removes one.
	// +optional
	Options map[string]string `json:"options,omitempty"`
	// The table formats that the wrapper understands. Tables of the others are not mirrored.
	// +kubebuilder:validation:items:Enum=iceberg;acid;delta;hudi
	// +listType=set
	// +optional
	TableFormats []string `json:"tableFormats,omitempty"`
	// The type of array, map and struct columns. Default: a table with one is not mirrored.
	// +kubebuilder:validation:Enum=text;jsonb
	// +optional
	NestedAs string `json:"nestedAs,omitempty"`
}

// SyncPhase sums up a sync in a word.
type SyncPhase string

// The phases.
const (
	// SyncPending means that changes do not flow. The Ready condition says why.
	SyncPending   SyncPhase = "Pending"
	SyncRunning   SyncPhase = "Running"
	SyncSuspended SyncPhase = "Suspended"
)

// MetastoreSyncStatus is what the pods last reported.
type MetastoreSyncStatus struct {
	CommonStatus `json:",inline"`
	// Pending, Running or Suspended.
	// +optional
	Phase SyncPhase `json:"phase,omitempty"`
	// How changes are found: NotificationLog, SQLPolling or ThriftPolling.
	// +optional
	Mode string `json:"mode,omitempty"`
	// The newest event that was published.
	// +optional
	LastEvent *SyncEvent `json:"lastEvent,omitempty"`
	// The events that are published and not yet applied.
	// +optional
	Lag int64 `json:"lag"`
	// The tables that are published.
	// +optional
	Tables int32 `json:"tables"`
	// The tables that have a problem.
	// +optional
	NotMirrored int32 `json:"notMirrored"`
	// The first 10 problems of each pod.
	// +listType=atomic
	// +optional
	Problems []SyncProblem `json:"problems,omitempty"`
}

// SyncEvent is one change of a table.
type SyncEvent struct {
	// create, alter, rename or drop.
	Type string `json:"type"`
	// CATALOG.DATABASE.TABLE
	Table string      `json:"table"`
	Time  metav1.Time `json:"time"`
}

// SyncProblem is why a table is not mirrored as it is, or why a message was skipped.
type SyncProblem struct {
	// CATALOG.DATABASE.TABLE. Absent for a message.
	// +optional
	Table   string `json:"table,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// MetastoreSyncList is a list of MetastoreSync.
// +kubebuilder:object:root=true
type MetastoreSyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MetastoreSync `json:"items"`
}
