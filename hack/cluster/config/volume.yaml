---
apiVersion: v1
kind: PersistentVolume
metadata: {name: "@NAME@"}
spec:
  storageClassName: standard
  accessModes: ["@MODE@"]
  capacity: {storage: 20Gi}
  hostPath: {path: "@STATE@/volumes/@NAME@"}
