package v1alpha1

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Autoscaling bounds and steers a HorizontalPodAutoscaler.
// +kubebuilder:validation:XValidation:rule="!has(self.minReplicas) || self.minReplicas <= self.maxReplicas",message="minReplicas is above maxReplicas: lower the first or raise the second"
type Autoscaling struct {
	// Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinReplicas int32 `json:"minReplicas,omitempty"`
	// The most pods, which database.maxConnections is shared among.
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
	// How fast to scale, as in a HorizontalPodAutoscaler.
	// +optional
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

// DisruptionBudget shapes the PodDisruptionBudget of a metastore on an external database.
type DisruptionBudget struct {
	// Default: true.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// How many pods a drain may evict at once, or a percentage. Default: 1.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}
