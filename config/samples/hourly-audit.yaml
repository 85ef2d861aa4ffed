# Finds broken tables before their users do. It writes nothing.
apiVersion: hms-operator.io/v1alpha1
kind: IcebergTableRepair
metadata:
  name: hourly-audit
spec:
  metastoreRef: {name: lake}
  tables: ["*.*"]
  schedule: "17 * * * *"
