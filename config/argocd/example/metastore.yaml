apiVersion: v1
kind: Namespace
metadata:
  name: lake
  annotations:
    # Deleting the namespace would delete Derby's volume.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
---
# Later waves wait until it answers.
apiVersion: hms-operator.io/v1alpha1
kind: HiveMetastore
metadata:
  name: lake
  namespace: lake
  annotations:
    argocd.argoproj.io/sync-wave: "1"
