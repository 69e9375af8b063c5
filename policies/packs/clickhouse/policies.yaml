# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: clickhouse-volume-owner}
spec:
  description: A ClickHouse volume labelled Delete is controlled by its installation.
  mode: warn
  # Adoption changes what a deletion takes with it, so it is opt-in.
  repair: false
  rules:
    # A volume made by a StatefulSet gets its reclaimPolicy label later: a missing label does not mean Delete.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels:
            clickhouse.altinity.com/app: chop
            clickhouse.altinity.com/reclaimPolicy: Delete
          matchExpressions: [{key: clickhouse.altinity.com/chi, operator: Exists}]
      required:
        group: clickhouse.altinity.com
        kind: ClickHouseInstallation
        name: '{metadata.labels["clickhouse.altinity.com/chi"]}'
      message: Kubernetes will not delete it with that owner. Turn on this policy's repair to adopt it

    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels:
            clickhouse-keeper.altinity.com/app: chop
            clickhouse-keeper.altinity.com/reclaimPolicy: Delete
          matchExpressions: [{key: clickhouse-keeper.altinity.com/chk, operator: Exists}]
      required:
        group: clickhouse-keeper.altinity.com
        kind: ClickHouseKeeperInstallation
        name: '{metadata.labels["clickhouse-keeper.altinity.com/chk"]}'
      # A Keeper installation has no finalizer, so adoption adds a deletion that its operator would not make.
      message: Neither Kubernetes nor the operator deletes it with that owner. Turn on this policy's repair only if it should go
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: clickhouse-retained-volume}
spec:
  description: A ClickHouse volume labelled Retain has no reference to its installation, so it outlives it.
  mode: deny
  repair: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {clickhouse.altinity.com/reclaimPolicy: Retain}
      forbid: [{group: clickhouse.altinity.com, kind: ClickHouseInstallation}]
      message: &release It is labelled Retain, but Kubernetes would delete it with that owner. Remove the reference

    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {clickhouse-keeper.altinity.com/reclaimPolicy: Retain}
      forbid: [{group: clickhouse-keeper.altinity.com, kind: ClickHouseKeeperInstallation}]
      message: *release

    # The label lags the spec, so a volume that is meant to be retained may still say Delete and have an owner.
    # Each reconcile writes the label from the spec, so setting it by hand saves nothing.
    - match:
        kinds: &chi [{group: clickhouse.altinity.com, kind: ClickHouseInstallation, resource: clickhouseinstallations}]
        when: &all-retained
          - &retained
            path: spec.templates.volumeClaimTemplates[*].reclaimPolicy
            default: &fallback {path: spec.defaults.storageManagement.reclaimPolicy, default: Delete}
            equals: Retain
      guardDelete: &chi-volumes
        group: ""
        kind: PersistentVolumeClaim
        labels: {clickhouse.altinity.com/chi: "{metadata.name}"}
        selector:
          matchExpressions: [{key: clickhouse.altinity.com/reclaimPolicy, operator: NotIn, values: [Retain]}]
      message: &relabel The spec says Retain, but Kubernetes would delete it. Wait for the operator to relabel it, or remove the reference

    - match:
        kinds: *chi
        when: &some-retained
          - {<<: *retained, for: some}
          - {path: "spec.templates.volumeClaimTemplates[*].reclaimPolicy", default: *fallback, notEquals: Retain, for: some}
      guardDelete: *chi-volumes
      warnOnly: true
      message: &check Kubernetes deletes it, though some templates say Retain. Wait for the operator to relabel such volumes, or remove the reference

    # A volume that was labelled Retain while ownerguard was not called.
    - match: {kinds: *chi}
      guardDelete:
        <<: *chi-volumes
        selector: {matchLabels: {clickhouse.altinity.com/reclaimPolicy: Retain}}
      message: *release

    - match:
        kinds: &chk
          - {group: clickhouse-keeper.altinity.com, kind: ClickHouseKeeperInstallation, resource: clickhousekeeperinstallations}
        when: *all-retained
      guardDelete: &chk-volumes
        group: ""
        kind: PersistentVolumeClaim
        labels: {clickhouse-keeper.altinity.com/chk: "{metadata.name}"}
        selector:
          matchExpressions: [{key: clickhouse-keeper.altinity.com/reclaimPolicy, operator: NotIn, values: [Retain]}]
      message: *relabel

    - match: {kinds: *chk, when: *some-retained}
      guardDelete: *chk-volumes
      warnOnly: true
      message: *check

    - match: {kinds: *chk}
      guardDelete:
        <<: *chk-volumes
        selector: {matchLabels: {clickhouse-keeper.altinity.com/reclaimPolicy: Retain}}
      message: *release

    # When its CRD is deleted the operator keeps the volumes on purpose, but it would not drop a reference.
    - match:
        kinds: &crd [{group: apiextensions.k8s.io, kind: CustomResourceDefinition, resource: customresourcedefinitions}]
        when: [{path: metadata.name, equals: clickhouseinstallations.clickhouse.altinity.com}]
      guardDelete:
        group: ""
        kind: PersistentVolumeClaim
        selector: {matchExpressions: [{key: clickhouse.altinity.com/chi, operator: Exists}]}
        ownedBy: {group: clickhouse.altinity.com, kind: ClickHouseInstallation}
      message: &uninstall Kubernetes would delete it with the CRD. Remove the reference first

    - match:
        kinds: *crd
        when: [{path: metadata.name, equals: clickhousekeeperinstallations.clickhouse-keeper.altinity.com}]
      guardDelete:
        group: ""
        kind: PersistentVolumeClaim
        selector: {matchExpressions: [{key: clickhouse-keeper.altinity.com/chk, operator: Exists}]}
        ownedBy: {group: clickhouse-keeper.altinity.com, kind: ClickHouseKeeperInstallation}
      message: *uninstall
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: clickhouse-finalizer}
spec:
  description: A ClickHouseInstallation's finalizer deletes the volumes that are not retained, even when it is orphaning.
  notice: true
  rules:
    # Retain can also come from a ClickHouseInstallationTemplate, which only the label shows.
    - match:
        kinds: &claims [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions:
            - &named {key: clickhouse.altinity.com/chi, operator: Exists}
            - {key: clickhouse.altinity.com/reclaimPolicy, operator: NotIn, values: [Retain]}
      belongsTo: &installation
        group: clickhouse.altinity.com
        kind: ClickHouseInstallation
        label: clickhouse.altinity.com/chi
        exceptWithCrd: true
        deletedWith:
          - path: spec.templates.volumeClaimTemplates[*].reclaimPolicy
            default: {path: spec.defaults.storageManagement.reclaimPolicy, default: Delete}
            for: some
            notEquals: Retain

    # The label lags the spec, and one that was set by hand saves nothing.
    - match:
        kinds: *claims
        selector: {matchLabels: {clickhouse.altinity.com/reclaimPolicy: Retain}, matchExpressions: [*named]}
      belongsTo:
        <<: *installation
        deletedWith:
          - path: spec.templates.volumeClaimTemplates[*].reclaimPolicy
            default: {path: spec.defaults.storageManagement.reclaimPolicy}
            equals: Delete

    - match:
        kinds: *claims
        selector:
          matchExpressions: [{key: clickhouse-keeper.altinity.com/chk, operator: Exists}]
      belongsTo: {group: clickhouse-keeper.altinity.com, kind: ClickHouseKeeperInstallation, label: clickhouse-keeper.altinity.com/chk}
