apiVersion: ownerguard.dev/v1
kind: Test
inventory:
  - {apiVersion: example.com/v1, kind: Database, metadata: {name: orders, uid: uid-orders}}
cases:
  - name: a Secret that Helm is told to keep gets an owner
    object:
      <<: &secret {apiVersion: v1, kind: Secret}
      metadata:
        name: key
        annotations: &keep {helm.sh/resource-policy: keep}
        ownerReferences: &owners [{apiVersion: example.com/v1, kind: Database, name: orders, uid: uid-orders, controller: true}]
    expect: &found {findings: [{rule: kept-object-owner, mode: warn}]}

  - name: a claim that has an owner is marked for Argo CD to keep, among other options
    oldObject:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata: {name: data, ownerReferences: *owners}
    object:
      <<: *claim
      metadata:
        name: data
        annotations: {argocd.argoproj.io/sync-options: "ServerSideApply=true,Delete=false"}
        ownerReferences: *owners
    expect: *found

  - name: a Secret that Argo CD is not to prune gets an owner
    object: {<<: *secret, metadata: {name: key, annotations: {argocd.argoproj.io/sync-options: Prune=false}, ownerReferences: *owners}}
    expect: *found

  - name: a Secret that Flux is not to prune, by an annotation, gets an owner
    object: {<<: *secret, metadata: {name: key, annotations: &flux {kustomize.toolkit.fluxcd.io/prune: disabled}, ownerReferences: *owners}}
    expect: *found

  - name: a Secret that Flux is not to prune, by a label, gets an owner
    object: {<<: *secret, metadata: {name: key, labels: *flux, ownerReferences: *owners}}
    expect: *found

  - name: a kept Secret with no owner
    object: {<<: *secret, metadata: {name: key, annotations: *keep}}
    expect: {findings: []}

  - name: Argo CD's other options keep nothing
    object: {<<: *secret, metadata: {name: key, annotations: {argocd.argoproj.io/sync-options: Validate=false}, ownerReferences: *owners}}
    expect: {findings: []}

  - name: a kept ConfigMap holds no data
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: notes, annotations: *keep, ownerReferences: *owners}}
    expect: {findings: []}
