# Only publishes events, of some databases, to a Kafka that wants TLS and a login.
apiVersion: hms-operator.io/v1alpha1
kind: MetastoreSync
metadata:
  name: events
spec:
  metastore: {uri: "thrift://hms.example.com:9083"}
  source: production
  tables: ["sales.*", "web_*.*"]
  kafka:
    brokers: ["kafka-0.example.com:9093", "kafka-1.example.com:9093"]
    topic: table-changes
    tls: {}
    sasl:
      mechanism: SCRAM-SHA-512
      secretRef: {name: kafka-login} # keys username and password
