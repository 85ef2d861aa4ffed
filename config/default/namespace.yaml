apiVersion: v1
kind: Namespace
metadata:
  name: hms-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
