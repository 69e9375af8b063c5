# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: rook-owners}
spec:
  description: An OSD's or a monitor's volume is owned by its CephCluster.
  notice: true
  rules:
    - match:
        kinds: &claims [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions: [{key: ceph.rook.io/DeviceSet, operator: Exists}]
      onlyOwners: &cluster [{group: ceph.rook.io, kind: CephCluster}]

    - match: {kinds: *claims, selector: {matchLabels: {app: rook-ceph-mon}}}
      onlyOwners: *cluster
