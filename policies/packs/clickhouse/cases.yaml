apiVersion: ownerguard.dev/v1
kind: Test
inventory:
  - {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, metadata: {name: events, uid: uid-events}}
cases:
  - name: a Delete volume has no owner
    object: &unowned
      <<: &volume
        apiVersion: v1
        kind: PersistentVolumeClaim
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      metadata:
        name: data
        labels: &delete
          <<: &labels {clickhouse.altinity.com/app: chop, clickhouse.altinity.com/chi: events}
          clickhouse.altinity.com/reclaimPolicy: Delete
    expect: {findings: [{rule: clickhouse-volume-owner, mode: warn}], owners: []}

  - name: with adoption on it gets one
    settings: &adopt {repairs: {clickhouse-volume-owner: on}}
    object: *unowned
    expect:
      findings: [{rule: clickhouse-volume-owner, mode: repaired}]
      owners:
        - &events {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, name: events, uid: uid-events, controller: true}

  - name: a volume with no policy label is not adopted
    settings: *adopt
    object: {<<: *volume, metadata: {name: data, labels: *labels}}
    expect: {findings: [], owners: []}

  - name: a reference that is removed by hand stays removed
    settings: *adopt
    oldObject: &owned {<<: *volume, metadata: {name: data, labels: *delete, ownerReferences: [*events]}}
    object: *unowned
    expect: {findings: [], owners: []}

  - name: an owned volume is relabelled Retain
    oldObject: *owned
    object:
      <<: *volume
      metadata: {name: data, labels: {<<: *labels, clickhouse.altinity.com/reclaimPolicy: Retain}, ownerReferences: [*events]}
    expect: {findings: [{rule: clickhouse-retained-volume, mode: repaired}], owners: []}

  - name: an installation that retains its volumes is deleted before they are relabelled
    inventory: &lagging
      - <<: *volume
        metadata:
          name: data
          labels: {<<: *delete, clickhouse.altinity.com/chi: archive}
          ownerReferences: [{<<: *events, name: archive, uid: uid-archive}]
    oldObject: &archive
      apiVersion: clickhouse.altinity.com/v1
      kind: ClickHouseInstallation
      metadata: {name: archive, uid: uid-archive}
      spec: {defaults: {storageManagement: {reclaimPolicy: Retain}}}
    expect: {findings: [{rule: clickhouse-retained-volume, mode: deny}]}

  - name: orphaning passes
    inventory: *lagging
    oldObject: *archive
    options: {propagationPolicy: Orphan}
    expect: {findings: []}

  - name: orphaning an installation does not save a protected volume from its finalizer
    inventory: &doomed
      - <<: *volume
        metadata: {name: logs-0, labels: &logs-labels {clickhouse.altinity.com/chi: logs, ownerguard.dev/protect: "true"}}
    oldObject: &logs {apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, metadata: {name: logs, uid: uid-logs}}
    options: {propagationPolicy: Orphan}
    expect: &finalized {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: the finalizer leaves a volume where the spec says Retain
    inventory: *doomed
    oldObject: {<<: *logs, spec: {defaults: {storageManagement: {reclaimPolicy: Retain}}}}
    expect: {findings: []}

  - name: the finalizer leaves a volume that a shared template retains
    inventory: &labelled-retain
      - {<<: *volume, metadata: {name: logs-0, labels: {<<: *logs-labels, clickhouse.altinity.com/reclaimPolicy: Retain}}}
    oldObject: *logs
    expect: {findings: []}

  - name: a Retain label saves nothing where the spec says Delete
    inventory: *labelled-retain
    oldObject: {<<: *logs, spec: {templates: {volumeClaimTemplates: [{name: data, reclaimPolicy: Delete}]}}}
    expect: *finalized
