package controllers

import corev1 "k8s.io/api/core/v1"

// PodTrouble says what keeps a pod from its work, in the words of a Ready condition, or returns "".
func PodTrouble(pod *corev1.Pod) (reason, message string) {
	if cause := podCause(pod); cause != nil {
		return cause.Reason, cause.Message
	}
	return "", ""
}
