package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// HiveMetastore is a standalone Hive Metastore. An empty spec gives one on Derby, on a volume.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=hms,shortName=metastore
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Database",type=string,JSONPath=`.spec.database.type`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="URI",type=string,JSONPath=`.status.uri`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",message="the name becomes a Service's: use at most 63 lower-case letters, digits and '-', and start with a letter"
type HiveMetastore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={database: {type: derby}}
	// +optional
	Spec HiveMetastoreSpec `json:"spec,omitzero"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status HiveMetastoreStatus `json:"status,omitzero"`
}

// HiveMetastoreSpec is the metastore that is wanted.
// +kubebuilder:validation:XValidation:rule="self.database.type != 'derby' || !has(self.replicas) || self.replicas <= 1",message="Derby takes one process: set replicas to 1, or use database.type mysql or postgres"
// +kubebuilder:validation:XValidation:rule="self.database.type != 'derby' || !has(self.autoscaling)",message="Derby takes one process: remove autoscaling, or use database.type mysql or postgres"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.autoscaling)",message="the autoscaler sets the number of replicas: remove replicas, and use autoscaling.minReplicas"
type HiveMetastoreSpec struct {
	// Where the metastore keeps its catalog. Default: Derby on a volume.
	// +kubebuilder:default={type: derby}
	// +optional
	Database Database `json:"database,omitzero"`
	// Where new databases go, such as s3a://bucket/. Default: a folder that only the metastore's own
	// pod sees, so clients must then give each database a location.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^([A-Za-z][A-Za-z0-9+.-]*:)?/')",message="write the warehouse with its scheme, as in s3a://BUCKET/ or hdfs://NAMENODE/PATH"
	// +optional
	Warehouse string `json:"warehouse,omitempty"`
	// +optional
	S3 *S3 `json:"s3,omitempty"`

	// Default: 1.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// Scale on CPU and memory with a HorizontalPodAutoscaler.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`
	// For the metastore's container. Default: 250m of CPU, and 1Gi of memory as request and limit.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// An image with Hive in /opt/hive and Hadoop in /opt/hadoop. Default: the operator's own choice.
	// +optional
	Image string `json:"image,omitempty"`
	// Hive and Hadoop properties, which win over the operator's in either spelling. They land in a
	// ConfigMap, so give a secret as ${env.NAME}, with NAME set through podTemplate.
	// +optional
	Config map[string]string `json:"config,omitempty"`
	// A strategic merge patch over the pod template, whose containers are metastore and gateway.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}

// Database is an external database, or Derby on a volume.
// +kubebuilder:validation:XValidation:rule="self.type == oldSelf.type",message="database.type cannot change, since the tables would stay behind: create another HiveMetastore"
// +kubebuilder:validation:XValidation:rule="self.type == 'derby' || !has(self.volume)",message="only Derby has a volume: remove database.volume"
type Database struct {
	DatabaseConnection `json:",inline"`
	// Derby's volume, which outlives the resource.
	// +optional
	Volume *Volume `json:"volume,omitempty"`
}

// Volume shapes Derby's claim when it is first made. Afterwards only its size can change, and only up.
type Volume struct {
	// Default: 5Gi.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`
	// Default: the cluster's default class.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
	// Default: ReadWriteOncePod on CSI storage, and else ReadWriteOnce.
	// +kubebuilder:validation:Enum=ReadWriteOnce;ReadWriteOncePod
	// +optional
	AccessMode corev1.PersistentVolumeAccessMode `json:"accessMode,omitempty"`
}

// Autoscaling bounds and steers a HorizontalPodAutoscaler.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas is above maxReplicas: lower the first or raise the second"
type Autoscaling struct {
	// Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinReplicas int32 `json:"minReplicas,omitempty"`
	// +kubebuilder:validation:Minimum=1
	MaxReplicas int32 `json:"maxReplicas"`
	// In percent of the request. Default: 70.
	// +kubebuilder:validation:Minimum=1
	// +optional
	TargetCPUUtilization int32 `json:"targetCPUUtilization,omitempty"`
	// In percent of the request. Default: 80.
	// +kubebuilder:validation:Minimum=1
	// +optional
	TargetMemoryUtilization int32 `json:"targetMemoryUtilization,omitempty"`
}

// HiveMetastoreStatus is the metastore as it runs.
type HiveMetastoreStatus struct {
	CommonStatus `json:",inline"`
	// What clients connect to.
	// +optional
	URI string `json:"uri,omitempty"`
	// +optional
	Replicas int32 `json:"replicas"`
	// The replicas on which a call that reads the database succeeds.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
}

// HiveMetastoreList is a list of HiveMetastore.
// +kubebuilder:object:root=true
type HiveMetastoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HiveMetastore `json:"items"`
}

// IsDerby reports whether the database is the embedded one.
func (d DatabaseConnection) IsDerby() bool { return d.Type == "" || d.Type == Derby }
