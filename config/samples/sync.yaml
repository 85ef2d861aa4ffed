# Mirrors the tables of the metastore "lake" as foreign tables.
apiVersion: hms-operator.io/v1alpha1
kind: MetastoreSync
metadata:
  name: warehouse
spec:
  metastoreRef: {name: lake}
  kafka:
    brokers: ["kafka:9092"]
  target:
    host: warehouse
    database: lake
    secretRef: {name: warehouse-login} # keys username and password
    readers: [analyst]
