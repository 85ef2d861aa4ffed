# The operator in wave 0, and then the folder example/ in waves 1 and 2. Put your own repository
# and registry in place of example.com.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: hms-operator
  namespace: argocd
spec:
  project: default
  sources:
    - repoURL: https://git.example.com/hms-operator.git
      path: charts/hms-operator
      helm:
        valuesObject:
          imageRegistry: registry.example.com/team
    - repoURL: https://git.example.com/hms-operator.git
      path: config/argocd/example
  destination:
    server: https://kubernetes.default.svc
    namespace: hms-operator
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
