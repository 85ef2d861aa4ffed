{{- define "hms-operator.name" -}}
{{- ternary .Release.Name (printf "%s-hms-operator" .Release.Name) (contains "hms-operator" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "hms-operator.selector" -}}
app.kubernetes.io/name: hms-operator
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "hms-operator.labels" -}}
{{ include "hms-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "hms-operator.metadata" -}}
name: {{ include "hms-operator.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "hms-operator.labels" . | nindent 2 }}
{{- end }}

{{- define "hms-operator.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
