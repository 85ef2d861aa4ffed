{{- define "hms-operator.name" -}}
{{- ternary .Release.Name (printf "%s-hms-operator" .Release.Name) (contains "hms-operator" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "hms-operator.selector" -}}
app.kubernetes.io/name: hms-operator
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "hms-operator.labels" -}}
{{ include "hms-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "hms-operator.metadata" -}}
name: {{ include "hms-operator.name" . }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "hms-operator.labels" . | nindent 2 }}
{{- end }}

{{- /* Takes (list $ SUFFIX). Operators that are held to namespaces may share a release name, so theirs tell the namespace. */}}
{{- define "hms-operator.clusterName" -}}
{{- $root := first . }}
{{- include "hms-operator.name" $root }}{{ if $root.Values.watchNamespaces }}-{{ $root.Release.Namespace }}{{ end }}{{ last . }}
{{- end }}

{{- /* Takes (list $ IMAGE_VALUES). As for Docker, a repository's first part is a host if it looks like one. */}}
{{- define "hms-operator.image" -}}
{{- $root := first . }}
{{- $image := last . }}
{{- $repository := $image.repository }}
{{- with $root.Values.imageRegistry }}
{{- $repository = printf "%s/%s" (trimSuffix "/" .) (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $repository "") }}
{{- end }}
{{- $repository }}:{{ $image.tag | default $root.Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "hms-operator.metricsPort" -}}
{{ ternary 8443 8080 .Values.metrics.secure }}
{{- end }}

{{- /* A role and its binding. Takes a dict of root, name, rules, subjects (service accounts) and, unless it is a ClusterRole, namespace. */}}
{{- define "hms-operator.role" }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- $metadata := dict "labels" (include "hms-operator.labels" .root | fromYaml) | merge (pick . "name" "namespace") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
{{- if .subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  {{- range .subjects }}
  - {kind: ServiceAccount, name: {{ quote .name }}, namespace: {{ quote .namespace }}}
  {{- end }}
{{- end }}
{{- end }}
