{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "hms-operator.clusterName" (list $ "-dashboard") }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (include "hms-operator.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  hms-operator.json: {{ $.Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
{{- end }}
