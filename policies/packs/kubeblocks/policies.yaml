# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: kubeblocks-config-owner}
spec:
  description: A configuration ConfigMap passes from its Configuration to the ComponentParameter, once that exists.
  mode: warn
  repair: true
  rules:
    # The operator gives up on "already owned by another controller" before it writes, so any write must do.
    - match:
        kinds: [{group: "", kind: ConfigMap}]
        selector:
          matchExpressions: [{key: config.kubeblocks.io/config-spec, operator: Exists}]
      supersedes:
        group: parameters.kubeblocks.io
        kind: ComponentParameter
        name: '{metadata.labels["app.kubernetes.io/instance"]}-{metadata.labels["apps.kubeblocks.io/component-name"]}'
        over: {group: apps.kubeblocks.io, kind: Configuration}
---
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: kubeblocks-parameter-status}
spec:
  description: A parameter change is Finished only when all its parts are.
  mode: warn
  rules:
    - match:
        kinds: [{group: parameters.kubeblocks.io, kind: ComponentParameter}]
        when: &finished [{path: status.phase, equals: Finished}]
      require: [{path: "status.configurationStatus[*].phase", equals: Finished}]
      message: &early Kubernetes stores the phase Finished all the same. Report it only when every part is

    - match:
        kinds: [{group: parameters.kubeblocks.io, kind: Parameter}]
        when: *finished
      require: [{path: "status.componentReconfiguringStatus[*].phase", equals: Finished}]
      message: *early
---
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: kubeblocks-ops-status}
spec:
  description: A reconfiguring OpsRequest succeeds only after its Parameter has finished.
  mode: warn
  rules:
    # From release 1.2 there is no Parameter, and this stays silent.
    - match:
        kinds: [{group: operations.kubeblocks.io, kind: OpsRequest}]
        when:
          - {path: spec.type, equals: Reconfiguring}
          - {path: status.phase, equals: Succeed}
      related:
        group: parameters.kubeblocks.io
        kind: Parameter
        name: "{metadata.name}"
        require: [{path: status.phase, default: "", equals: Finished}]
      message: Kubernetes stores Succeed all the same. Wait for the Parameter before relying on the change
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: kubeblocks-volumes}
spec:
  description: KubeBlocks' finalizers delete by label, from a Cluster down to its claims, unless those are retained.
  notice: true
  rules:
    - match:
        kinds: [{group: apps.kubeblocks.io, kind: Component}, &secret {group: "", kind: Secret}]
        selector: &managed {matchLabels: {app.kubernetes.io/managed-by: kubeblocks}}
      belongsTo: {group: apps.kubeblocks.io, kind: Cluster, label: app.kubernetes.io/instance, deletedWith: true}

    - match:
        kinds: [&set {group: workloads.kubeblocks.io, kind: InstanceSet}, *secret]
        selector: *managed
      belongsTo:
        group: apps.kubeblocks.io
        kind: Component
        name: '{metadata.labels["app.kubernetes.io/instance"]}-{metadata.labels["apps.kubeblocks.io/component-name"]}'
        deletedWith: true

    # To retain a claim, the InstanceSet's finalizer takes its own reference off it.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: *managed
      belongsTo:
        <<: *set
        label: workloads.kubeblocks.io/instance
        deletedWith: [{path: &policy spec.persistentVolumeClaimRetentionPolicy.whenDeleted, default: Delete, notEquals: Retain}]
        keptWith: [{path: *policy, equals: Retain}]
