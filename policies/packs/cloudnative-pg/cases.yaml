apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a CloudNativePG Cluster controls its volume
    inventory:
      - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {cnpg.io/cluster: db, cnpg.io/pvcRole: PG_DATA}
        ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: a volume that was kept may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a detached volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: cloudnative-pg-volumes, mode: warn}]}
