{{- with .Values.metastore }}
{{- if .enabled }}
{{- if and $.Values.watchNamespaces (not (has $.Release.Namespace $.Values.watchNamespaces)) }}
{{- fail (printf "the operator would not see the metastore: add %s to watchNamespaces" $.Release.Namespace) }}
{{- end }}
apiVersion: hms-operator.io/v1alpha1
kind: HiveMetastore
metadata:
  name: {{ quote .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- merge (include "hms-operator.labels" $ | fromYaml) .labels | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}
{{- end }}
