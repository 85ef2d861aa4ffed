apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hms-operator
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
