# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: kept-object-owner}
spec:
  description: A claim or Secret that Helm, Argo CD or Flux is told to keep has no owner.
  notice: true
  rules:
    - match:
        kinds: &kinds [{group: "", kind: PersistentVolumeClaim}, {group: "", kind: Secret}]
        when: [{path: 'metadata.annotations["helm.sh/resource-policy"]', equals: keep}]
      forbid: &any [{group: "*", kind: "*"}]
      message: Helm is told to keep it, but Kubernetes would delete it with that owner. Remove the reference

    - match:
        kinds: *kinds
        when: [{path: 'metadata.annotations["argocd.argoproj.io/sync-options"]', contains: [Prune=false, Delete=false]}]
      forbid: *any
      message: Argo CD is told to keep it, but Kubernetes would delete it with that owner. Remove the reference

    # Flux reads the label and the annotation alike.
    - match:
        kinds: *kinds
        when:
          - path: metadata.annotations["kustomize.toolkit.fluxcd.io/prune"]
            default: {path: 'metadata.labels["kustomize.toolkit.fluxcd.io/prune"]'}
            in: [disabled, Disabled]
      forbid: *any
      message: Flux is told to keep it, but Kubernetes would delete it with that owner. Remove the reference
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: kept-on-prune}
spec:
  description: Argo CD, Flux and Helm each leave behind what has their own mark, and read no other tool's.
  notice: true
  # A mark counts on an object that shows its tool, or shows no other.
  rules:
    - match:
        kinds: &all [{group: "*", kind: "*"}]
        when:
          - &argo-mark {path: 'metadata.annotations["argocd.argoproj.io/sync-options"]', contains: [Prune=false]}
          - &by-argo {path: 'metadata.annotations["argocd.argoproj.io/tracking-id"]', exists: true}
      keptOnPrune: true

    - match:
        kinds: *all
        when:
          - &flux-mark
            path: metadata.annotations["kustomize.toolkit.fluxcd.io/prune"]
            default: {path: 'metadata.labels["kustomize.toolkit.fluxcd.io/prune"]'}
            in: [disabled, Disabled]
          - &by-flux {path: 'metadata.labels["kustomize.toolkit.fluxcd.io/name"]', exists: true}
      keptOnPrune: true

    - match:
        kinds: *all
        when:
          - *argo-mark
          - &not-by-flux {<<: *by-flux, exists: false}
          - &not-by-helm {path: 'metadata.annotations["meta.helm.sh/release-name"]', exists: false}
      keptOnPrune: true

    - match:
        kinds: *all
        when: [*flux-mark, &not-by-argo {<<: *by-argo, exists: false}, *not-by-helm]
      keptOnPrune: true

    - match:
        kinds: *all
        when: [{path: 'metadata.annotations["helm.sh/resource-policy"]', equals: keep}, *not-by-argo, *not-by-flux]
      keptOnPrune: true
