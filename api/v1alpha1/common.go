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
	// Its name, in the same namespace.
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

// KeyReference names one key of a Secret or a ConfigMap.
type KeyReference struct {
	LocalReference `json:",inline"`
	// The key that holds the file.
	// +optional
	Key string `json:"key,omitempty"`
}

// FilePath is a file inside a pod.
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:XValidation:rule="self.startsWith('/')",message="write the whole path, starting with /"
type FilePath string
