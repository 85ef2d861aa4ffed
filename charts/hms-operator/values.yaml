# No image is published. `make images` builds both under these names: load them into the cluster, or
# push them to a registry of yours and name it here.

# The operator's image, which also runs each metastore's gateway and the repair Jobs.
image:
  repository: localhost/hms-operator
  # Default: the chart's appVersion.
  tag: ""

# The image of a HiveMetastore that names none.
metastoreImage:
  repository: localhost/hms-metastore
  tag: 4.0.1

# Secrets to pull both images with, as [{name: ...}]. They must be in the operator's namespace, and
# in that of each HiveMetastore and IcebergTableRepair.
imagePullSecrets: []

crds:
  # The CRDs upgrade with the chart, and stay when it is uninstalled.
  install: true

# Replicas past the first stand by.
replicas: 1

resources:
  requests:
    cpu: 50m
    memory: 96Mi
  limits:
    memory: 512Mi

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
