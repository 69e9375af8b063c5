# They keep unknown fields: a schema would drop a mistyped key in silence, and so widen a rule. ownerguard refuses it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ownerpolicies.ownerguard.dev
  labels: {app.kubernetes.io/name: ownerguard}
  annotations: {helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
spec:
  group: ownerguard.dev
  scope: Cluster
  names: {kind: OwnerPolicy, plural: ownerpolicies, categories: [ownerguard]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: statuspolicies.ownerguard.dev
  labels: {app.kubernetes.io/name: ownerguard}
  annotations: {helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
spec:
  group: ownerguard.dev
  scope: Cluster
  names: {kind: StatusPolicy, plural: statuspolicies, categories: [ownerguard]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: exceptions.ownerguard.dev
  labels: {app.kubernetes.io/name: ownerguard}
  annotations: {helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
spec:
  group: ownerguard.dev
  scope: Cluster
  names: {kind: Exception, plural: exceptions, categories: [ownerguard]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      additionalPrinterColumns:
        - {name: Rules, type: string, jsonPath: .spec.rules}
        - {name: Expires, type: string, jsonPath: .spec.expires}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
