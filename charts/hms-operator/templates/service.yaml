apiVersion: v1
kind: Service
metadata:
  {{- include "hms-operator.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "hms-operator.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ include "hms-operator.metricsPort" . }}, targetPort: metrics}
