apiVersion: v2
name: hms-operator
description: Runs a standalone Hive Metastore and keeps its Iceberg tables readable
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [hive, metastore, iceberg]
dependencies:
  # Holds one CRD and nothing else; templates/crds.yaml says why.
  - name: metastore
    version: 0.0.0
    condition: metastore.enabled
