package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of every kind, as kstatus, Helm and Flux read them.
const (
	// ConditionReady gives the root cause while it is false.
	ConditionReady = "Ready"
	// ConditionReconciling is true while the resource is expected to become ready.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when it needs a person. It is never true together with Reconciling.
	ConditionStalled = "Stalled"
)

// CommonStatus is the part of the status that every kind has.
type CommonStatus struct {
	// The generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// CAReference names PEM certificates in a ConfigMap or a Secret.
type CAReference struct {
	// ConfigMap, which is the default, or Secret.
	// +kubebuilder:validation:Enum=ConfigMap;Secret
	// +optional
	Kind           string `json:"kind,omitempty"`
	LocalReference `json:",inline"`
	// The key that holds the certificates. Default: ca.crt.
	// +optional
	Key string `json:"key,omitempty"`
}

// DatabaseType is a kind of database.
// +kubebuilder:validation:Enum=derby;mysql;postgres
type DatabaseType string

// The kinds of database. MariaDB and Aurora MySQL count as MySQL.
const (
	Derby    DatabaseType = "derby"
	MySQL    DatabaseType = "mysql"
	Postgres DatabaseType = "postgres"
)

// DatabaseConnection says how to reach a metastore's database.
// +kubebuilder:validation:XValidation:rule="self.type == 'derby' || has(self.host)",message="an external database needs a host: set database.host"
// +kubebuilder:validation:XValidation:rule="self.type == 'derby' || has(self.secretRef)",message="an external database needs credentials: set database.secretRef to a Secret with the keys username and password"
// +kubebuilder:validation:XValidation:rule="self.type != 'derby' || !(has(self.host) || has(self.port) || has(self.name) || has(self.secretRef) || has(self.tls))",message="Derby is embedded, and takes no host, port, name, secretRef or tls: remove them, or set database.type to mysql or postgres"
type DatabaseConnection struct {
	// derby, mysql (which covers MariaDB) or postgres.
	// +kubebuilder:default=derby
	// +optional
	Type DatabaseType `json:"type,omitempty"`
	// The server's name or address.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.-]+$') || self.matches('^[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*$')",message="give only the server's name or address, with no scheme or path; a port goes in database.port"
	// +optional
	Host string `json:"host,omitempty"`
	// Default: 3306 for mysql, 5432 for postgres.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`
	// The database, which must exist. Default: metastore.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_-]+$')",message="use only letters, digits, '_' and '-' in the database's name"
	// +optional
	Name string `json:"name,omitempty"`
	// The Secret that holds the user and the password.
	// +optional
	SecretRef *DatabaseSecretReference `json:"secretRef,omitempty"`
	// Default: encrypt if the server can, with no check of its certificate.
	// +optional
	TLS *DatabaseTLS `json:"tls,omitempty"`
}

// DatabaseSecretReference names a database's credentials.
type DatabaseSecretReference struct {
	LocalReference `json:",inline"`
	// Default: username.
	// +optional
	UsernameKey string `json:"usernameKey,omitempty"`
	// Default: password.
	// +optional
	PasswordKey string `json:"passwordKey,omitempty"`
}

// DatabaseTLS says how the connection to a database is encrypted.
// +kubebuilder:validation:XValidation:rule="!has(self.caRef) || !has(self.mode) || self.mode == 'verify-full'",message="only the mode verify-full checks the certificate against caRef: remove mode"
type DatabaseTLS struct {
	// As PostgreSQL's sslmode, on either engine. Default: verify-full.
	// +kubebuilder:validation:Enum=disable;prefer;require;verify-full
	// +optional
	Mode string `json:"mode,omitempty"`
	// The authorities that sign the server's certificate. Default: the public ones.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`
}

// S3 says how to reach S3 or a look-alike.
type S3 struct {
	// Default: AWS.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^(?i)https?://[^/@\\\\s]+(/[^\\\\s]*)?$')",message="write the endpoint as https://HOST[:PORT] or http://HOST[:PORT], with no credentials in it"
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Default: us-east-1 with an endpoint, and else each bucket's own.
	// +optional
	Region string `json:"region,omitempty"`
	// Put the bucket in the path instead of the host name. Default: true with an endpoint.
	// +optional
	PathStyle *bool `json:"pathStyle,omitempty"`
	// The Secret that holds the keys. Default: the pod's own identity.
	// +optional
	SecretRef *S3SecretReference `json:"secretRef,omitempty"`
	// The authorities that sign the endpoint's certificate, in place of the public ones.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`
}

// S3SecretReference names a pair of access keys.
type S3SecretReference struct {
	LocalReference `json:",inline"`
	// Default: AWS_ACCESS_KEY_ID.
	// +optional
	AccessKeyIDKey string `json:"accessKeyIdKey,omitempty"`
	// Default: AWS_SECRET_ACCESS_KEY.
	// +optional
	SecretAccessKeyKey string `json:"secretAccessKeyKey,omitempty"`
}
