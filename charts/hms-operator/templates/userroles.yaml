{{- if .Values.rbac.aggregate }}
{{- $resources := list }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $resources = append $resources (base $path | trimPrefix "hms-operator.io_" | trimSuffix ".yaml") }}
{{- end }}
{{- /* Kubernetes adds view to edit, and edit to admin. Neither may write a status. */}}
{{- range $role, $verbs := dict "view" "get, list, watch" "edit" "get, list, watch, create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "hms-operator.clusterName" (list $ (print "-" $role)) }}
  labels:
    {{- include "hms-operator.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [hms-operator.io]
    resources: [{{ join ", " $resources }}]
    verbs: [{{ $verbs }}]
  - apiGroups: [hms-operator.io]
    resources: [hivemetastores/scale]
    verbs: [get{{ if eq $role "edit" }}, update, patch{{ end }}]
{{- end }}
{{- end }}
