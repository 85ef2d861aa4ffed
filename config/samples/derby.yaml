# The smallest metastore: one pod, with Derby on a volume.
apiVersion: hms-operator.io/v1alpha1
kind: HiveMetastore
metadata:
  name: lake
