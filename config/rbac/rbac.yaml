# Generated from the chart by hack/generate.sh. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hms-operator
  namespace: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - persistentvolumeclaims
    - services
    verbs:
    - create
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - list
  - apiGroups:
    - ""
    resources:
    - pods/log
    verbs:
    - get
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - create
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - autoscaling
    resources:
    - horizontalpodautoscalers
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - create
    - delete
    - get
    - list
    - watch
  - apiGroups:
    - events.k8s.io
    resources:
    - events
    verbs:
    - create
    - patch
  - apiGroups:
    - hms-operator.io
    resources:
    - hivemetastores
    - icebergtablerepairs
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - hms-operator.io
    resources:
    - hivemetastores/finalizers
    - hivemetastores/status
    - icebergtablerepairs/finalizers
    - icebergtablerepairs/status
    verbs:
    - update
  - apiGroups:
    - storage.k8s.io
    resources:
    - csidrivers
    - storageclasses
    verbs:
    - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hms-operator}
subjects:
  - {kind: ServiceAccount, name: hms-operator, namespace: hms-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hms-operator-leader
  namespace: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hms-operator-leader
  namespace: hms-operator
  labels:
    app.kubernetes.io/name: hms-operator
    app.kubernetes.io/instance: hms-operator
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hms-operator-leader}
subjects:
  - {kind: ServiceAccount, name: hms-operator, namespace: hms-operator}
