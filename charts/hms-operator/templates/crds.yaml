{{- /*
Helm never upgrades what is in a crds/ folder, so the CRDs are templates.

But Helm must know a kind before it installs any template. So an install that holds a HiveMetastore
gets that one CRD from the crds/ folder of the subchart, and a hook marks it as this release's, for
the first upgrade to take over. Helm 3 cannot apply a hook over an object that exists.

Deleting a CRD deletes every resource of its kind, and both Helm and Argo CD delete hooks. Hence the
List, which Argo CD unpacks and takes for no hook, and a delete policy that matches no event.
*/}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- if not (and $.Release.IsInstall $.Values.metastore.enabled (hasSuffix "_hivemetastores.yaml" $path)) }}
{{ $.Files.Get $path }}
{{- else if semverCompare ">=4.0.0-0" $.Capabilities.HelmVersion.Version }}
{{- $owner := dict
  "labels" (dict "app.kubernetes.io/managed-by" $.Release.Service)
  "annotations" (dict "meta.helm.sh/release-name" $.Release.Name "meta.helm.sh/release-namespace" $.Release.Namespace) }}
---
apiVersion: v1
kind: List
metadata:
  name: own-crd
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: never}
items:
  - {{ merge ($.Files.Get $path | fromYaml) (dict "metadata" $owner) | toYaml | indent 4 | trim }}
{{- end }}
{{- end }}
{{- end }}
