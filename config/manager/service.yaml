# Generated from the chart by hack/generate.sh. Do not edit.
---
apiVersion: v1
kind: Service
metadata:
  name: hms-operator
  namespace: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
