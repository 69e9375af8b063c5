apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a PostgresCluster controls its volume
    inventory:
      - {apiVersion: postgres-operator.crunchydata.com/v1, kind: PostgresCluster, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {postgres-operator.crunchydata.com/cluster: db}
        ownerReferences: [{apiVersion: postgres-operator.crunchydata.com/v1, kind: PostgresCluster, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: a restored Crunchy volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a Crunchy volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: crunchy-owners, mode: warn}]}

  - name: no PostgresCluster controls the root certificate
    inventory:
      - {apiVersion: postgres-operator.crunchydata.com/v1, kind: PostgresCluster, metadata: {name: db, uid: uid-db}}
    object:
      apiVersion: v1
      kind: Secret
      metadata:
        name: pgo-root-cacert
        ownerReferences: [{apiVersion: postgres-operator.crunchydata.com/v1, kind: PostgresCluster, name: db, uid: uid-db}]
    expect: {findings: []}
