{{- $name := include "hms-operator.name" . }}
{{- $manager := dict "root" . "subjects" (list (dict "name" $name "namespace" .Release.Namespace)) }}
{{- $rules := (.Files.Get "files/role.yaml" | fromYaml).rules }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hms-operator.metadata" . | nindent 2 }}

{{- if .Values.watchNamespaces }}
{{- /* A Role can grant nothing in these groups, and the manager does without. */}}
{{- $namespaced := list }}
{{- range $rules }}
{{- if without .apiGroups "storage.k8s.io" "apiextensions.k8s.io" }}
{{- $namespaced = append $namespaced . }}
{{- end }}
{{- end }}
{{- range uniq .Values.watchNamespaces }}
{{- include "hms-operator.role" (merge (dict "name" $name "namespace" . "rules" $namespaced) $manager) }}
{{- end }}
{{- else }}
{{- include "hms-operator.role" (merge (dict "name" $name "rules" $rules) $manager) }}
{{- end }}

{{- $leader := tpl (.Files.Get "rules/leader.yaml") . | fromYamlArray }}
{{- include "hms-operator.role" (merge (dict "name" (print $name "-leader") "namespace" .Release.Namespace "rules" $leader) $manager) }}

{{- if .Values.metrics.secure }}
{{- $reviews := .Files.Get "rules/metrics-auth.yaml" | fromYamlArray }}
{{- include "hms-operator.role" (merge (dict "name" (include "hms-operator.clusterName" (list . "-metrics-auth")) "rules" $reviews) $manager) }}
{{- $read := list (dict "nonResourceURLs" (list "/metrics") "verbs" (list "get")) }}
{{- include "hms-operator.role" (dict "root" . "name" (include "hms-operator.clusterName" (list . "-metrics-reader")) "rules" $read "subjects" .Values.metrics.readers) }}
{{- else if or .Values.metrics.readers .Values.metrics.tlsSecret }}
{{- fail "with metrics.secure false, anyone can read metrics over plain HTTP: set it to true, or remove metrics.readers and metrics.tlsSecret" }}
{{- end }}
