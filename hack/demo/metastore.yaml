apiVersion: hms-operator.io/v1alpha1
kind: HiveMetastore
metadata:
  name: lake
spec:
  warehouse: s3a://iceberg/
  s3:
    endpoint: http://seaweedfs:8333
    secretRef: {name: lake-s3}
