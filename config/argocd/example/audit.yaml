# In the last wave, so that a broken table shows as Degraded and holds nothing up.
apiVersion: hms-operator.io/v1alpha1
kind: IcebergTableRepair
metadata:
  name: hourly-audit
  namespace: lake
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  metastoreRef: {name: lake}
  tables: ["*.*"]
  schedule: "17 * * * *"
