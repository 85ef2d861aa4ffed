apiVersion: hms-operator.io/v1alpha1
kind: HiveMetastore
metadata:
  name: lake-on-mysql
spec:
  database:
    type: mysql
    host: mysql
    name: hive_metastore
    secretRef: {name: lake-db} # with the keys username and password
  warehouse: s3a://iceberg/
  s3:
    endpoint: http://seaweedfs:8333
    secretRef: {name: lake-s3} # with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
  autoscaling: {minReplicas: 2, maxReplicas: 6}
