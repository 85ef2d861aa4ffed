apiVersion: hms-operator.io/v1alpha1
kind: IcebergTableRepair
metadata:
  name: after-power-cut
spec:
  metastoreRef: {name: lake}
  tables: ["twitter.sampled_stream"]
