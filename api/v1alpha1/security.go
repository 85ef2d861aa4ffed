package v1alpha1

// ServerTLS is the certificate of the Thrift port.
type ServerTLS struct {
	// A Secret with the keys tls.crt and tls.key, as cert-manager writes it. The certificate must
	// name NAME.NAMESPACE.svc.
	SecretRef LocalReference `json:"secretRef"`
	// The authorities by which Jobs check that certificate. Default: the key ca.crt of that Secret.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`
}

// ClientTLS says how a metastore's certificate is checked.
type ClientTLS struct {
	// The authorities that sign it. Default: the public ones.
	// +optional
	CARef *CAReference `json:"caRef,omitempty"`
}

// Kerberos is a principal and its keys.
type Kerberos struct {
	// One fixed name for all replicas, such as hive/lake.data.svc@EXAMPLE.COM.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^@$\\\\s]+@[^@$\\\\s]+$')",message="write the principal with its realm, as in hive/lake.data.svc@EXAMPLE.COM"
	// +kubebuilder:validation:XValidation:rule="!self.contains('_HOST')",message="_HOST would be each pod's own name: write the principal out as the keytab has it"
	Principal string `json:"principal"`
	// The Secret that holds the keytab. Default key: keytab.
	KeytabRef KeyReference `json:"keytabRef"`
	// The ConfigMap that holds the Kerberos configuration. Default key: krb5.conf.
	ConfigRef KeyReference `json:"configRef"`
}

// ClientKerberos is how a pod logs in to a metastore that this operator does not run.
type ClientKerberos struct {
	Kerberos `json:",inline"`
	// The metastore's own principal, in which _HOST stands for the URI's host.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ServicePrincipal string `json:"servicePrincipal"`
}

// ServiceAccount is the identity of a metastore's pods and of its Jobs.
// +kubebuilder:validation:XValidation:rule="!has(self.name) || !has(self.annotations)",message="the operator leaves an account of yours alone: annotate it yourself, or remove name"
type ServiceAccount struct {
	// An account that exists, to use in place of the operator's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// For IRSA or Workload Identity. A change rolls the pods.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}
