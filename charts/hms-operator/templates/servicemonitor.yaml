{{- $monitor := .Values.metrics.serviceMonitor }}
{{- if ternary (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor") $monitor.enabled (kindIs "string" $monitor.enabled) }}
{{- $metadata := merge (include "hms-operator.metadata" . | fromYaml) (pick $monitor "labels") }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "hms-operator.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      {{- if .Values.metrics.secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        {{- with .Values.metrics.tlsSecret }}
        serverName: {{ include "hms-operator.name" $ }}.{{ $.Release.Namespace }}.svc
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
        {{- else }}
        insecureSkipVerify: true
        {{- end }}
      {{- end }}
{{- if $monitor.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
