apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a CephCluster controls an OSD's volume
    inventory:
      - {apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {ceph.rook.io/DeviceSet: set1}
        ownerReferences: [{apiVersion: ceph.rook.io/v1, kind: CephCluster, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: an OSD's restored volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: an OSD's volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: rook-owners, mode: warn}]}
