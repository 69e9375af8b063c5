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
      message: &adopt Kubernetes will not delete it with that owner. Turn on this policy's repair to adopt it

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
      message: *adopt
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
