---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hivemetastores.hms-operator.io
spec:
  group: hms-operator.io
  names:
    categories:
    - hms
    kind: HiveMetastore
    listKind: HiveMetastoreList
    plural: hivemetastores
    shortNames:
    - metastore
    singular: hivemetastore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.database.type
      name: Database
      type: string
    - jsonPath: .status.readyReplicas
      name: Replicas
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.uri
      name: URI
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HiveMetastore is a standalone Hive Metastore. An empty spec gives
          one on Derby, on a volume.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default:
              database:
                type: derby
            description: HiveMetastoreSpec is the metastore that is wanted.
            properties:
              autoscaling:
                description: Scale on CPU and memory with a HorizontalPodAutoscaler.
                properties:
                  maxReplicas:
                    format: int32
                    minimum: 1
                    type: integer
                  minReplicas:
                    description: 'Default: 1.'
                    format: int32
                    minimum: 1
                    type: integer
                  targetCPUUtilization:
                    description: 'In percent of the request. Default: 70.'
                    format: int32
                    minimum: 1
                    type: integer
                  targetMemoryUtilization:
                    description: 'In percent of the request. Default: 80.'
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - maxReplicas
                type: object
                x-kubernetes-validations:
                - message: 'minReplicas is above maxReplicas: lower the first or raise
                    the second'
                  rule: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas'
              config:
                additionalProperties:
                  type: string
                description: |-
                  Hive and Hadoop properties, which win over the operator's in either spelling. They land in a
                  ConfigMap, so give a secret as ${env.NAME}, with NAME set through podTemplate.
                type: object
              database:
                default:
                  type: derby
                description: 'Where the metastore keeps its catalog. Default: Derby
                  on a volume.'
                properties:
                  host:
                    description: The server's name or address.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: give only the server's name or address, with no scheme
                        or path; a port goes in database.port
                      rule: self.matches('^[A-Za-z0-9_.-]+$') || self.matches('^[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*$')
                  name:
                    description: 'The database, which must exist. Default: metastore.'
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: use only letters, digits, '_' and '-' in the database's
                        name
                      rule: self.matches('^[A-Za-z0-9_-]+$')
                  port:
                    description: 'Default: 3306 for mysql, 5432 for postgres.'
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  secretRef:
                    description: The Secret that holds the user and the password.
                    properties:
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                      passwordKey:
                        description: 'Default: password.'
                        type: string
                      usernameKey:
                        description: 'Default: username.'
                        type: string
                    required:
                    - name
                    type: object
                  tls:
                    description: 'Default: encrypt if the server can, with no check
                      of its certificate.'
                    properties:
                      caRef:
                        description: 'The authorities that sign the server''s certificate.
                          Default: the public ones.'
                        properties:
                          key:
                            description: 'The key that holds the certificates. Default:
                              ca.crt.'
                            type: string
                          kind:
                            description: ConfigMap, which is the default, or Secret.
                            enum:
                            - ConfigMap
                            - Secret
                            type: string
                          name:
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      mode:
                        description: 'As PostgreSQL''s sslmode, on either engine.
                          Default: verify-full.'
                        enum:
                        - disable
                        - prefer
                        - require
                        - verify-full
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: 'only the mode verify-full checks the certificate against
                        caRef: remove mode'
                      rule: '!has(self.caRef) || !has(self.mode) || self.mode == ''verify-full'''
                  type:
                    default: derby
                    description: derby, mysql (which covers MariaDB) or postgres.
                    enum:
                    - derby
                    - mysql
                    - postgres
                    type: string
                  volume:
                    description: Derby's volume, which outlives the resource.
                    properties:
                      accessMode:
                        description: 'Default: ReadWriteOncePod on CSI storage, and
                          else ReadWriteOnce.'
                        enum:
                        - ReadWriteOnce
                        - ReadWriteOncePod
                        type: string
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        description: 'Default: 5Gi.'
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: 'Default: the cluster''s default class.'
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - message: 'database.type cannot change, since the tables would stay
                    behind: create another HiveMetastore'
                  rule: self.type == oldSelf.type
                - message: 'only Derby has a volume: remove database.volume'
                  rule: self.type == 'derby' || !has(self.volume)
                - message: 'an external database needs a host: set database.host'
                  rule: self.type == 'derby' || has(self.host)
                - message: 'an external database needs credentials: set database.secretRef
                    to a Secret with the keys username and password'
                  rule: self.type == 'derby' || has(self.secretRef)
                - message: 'Derby is embedded, and takes no host, port, name, secretRef
                    or tls: remove them, or set database.type to mysql or postgres'
                  rule: self.type != 'derby' || !(has(self.host) || has(self.port)
                    || has(self.name) || has(self.secretRef) || has(self.tls))
              image:
                description: 'An image with Hive in /opt/hive and Hadoop in /opt/hadoop.
                  Default: the operator''s own choice.'
                type: string
              podTemplate:
                description: A strategic merge patch over the pod template, whose
                  containers are metastore and gateway.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              replicas:
                description: 'Default: 1.'
                format: int32
                minimum: 0
                type: integer
              resources:
                description: 'For the metastore''s container. Default: 250m of CPU,
                  and 1Gi of memory as request and limit.'
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              s3:
                description: S3 says how to reach S3 or a look-alike.
                properties:
                  caRef:
                    description: The authorities that sign the endpoint's certificate,
                      in place of the public ones.
                    properties:
                      key:
                        description: 'The key that holds the certificates. Default:
                          ca.crt.'
                        type: string
                      kind:
                        description: ConfigMap, which is the default, or Secret.
                        enum:
                        - ConfigMap
                        - Secret
                        type: string
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  endpoint:
                    description: 'Default: AWS.'
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: write the endpoint as https://HOST[:PORT] or http://HOST[:PORT],
                        with no credentials in it
                      rule: self.matches('^(?i)https?://[^/@\\s]+(/[^\\s]*)?$')
                  pathStyle:
                    description: 'Put the bucket in the path instead of the host name.
                      Default: true with an endpoint.'
                    type: boolean
                  region:
                    description: 'Default: us-east-1 with an endpoint, and else each
                      bucket''s own.'
                    type: string
                  secretRef:
                    description: 'The Secret that holds the keys. Default: the pod''s
                      own identity.'
                    properties:
                      accessKeyIdKey:
                        description: 'Default: AWS_ACCESS_KEY_ID.'
                        type: string
                      name:
                        maxLength: 253
                        minLength: 1
                        type: string
                      secretAccessKeyKey:
                        description: 'Default: AWS_SECRET_ACCESS_KEY.'
                        type: string
                    required:
                    - name
                    type: object
                type: object
              warehouse:
                description: |-
                  Where new databases go, such as s3a://bucket/. Default: a folder that only the metastore's own
                  pod sees, so clients must then give each database a location.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: write the warehouse with its scheme, as in s3a://BUCKET/
                    or hdfs://NAMENODE/PATH
                  rule: self.matches('^([A-Za-z][A-Za-z0-9+.-]*:)?/')
            type: object
            x-kubernetes-validations:
            - message: 'Derby takes one process: set replicas to 1, or use database.type
                mysql or postgres'
              rule: self.database.type != 'derby' || !has(self.replicas) || self.replicas
                <= 1
            - message: 'Derby takes one process: remove autoscaling, or use database.type
                mysql or postgres'
              rule: self.database.type != 'derby' || !has(self.autoscaling)
            - message: 'the autoscaler sets the number of replicas: remove replicas,
                and use autoscaling.minReplicas'
              rule: '!has(self.replicas) || !has(self.autoscaling)'
          status:
            default:
              observedGeneration: -1
            description: HiveMetastoreStatus is the metastore as it runs.
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation of the spec that this status is about.
                format: int64
                type: integer
              readyReplicas:
                description: The replicas on which a call that reads the database
                  succeeds.
                format: int32
                type: integer
              replicas:
                format: int32
                type: integer
              uri:
                description: What clients connect to.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'the name becomes a Service''s: use at most 63 lower-case letters,
            digits and ''-'', and start with a letter'
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
