apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a postgresql is deleted, and its operator would delete the bound volume
    inventory:
      - <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        metadata: {name: pgdata-acid-0, labels: &labels {application: spilo, cluster-name: acid}}
        status: {phase: Bound}
    oldObject: &cluster {apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {name: acid, uid: uid-acid}}
    expect: {findings: [{rule: delete-loses-data, mode: warn, message: an operator deletes 1 bound claim}]}

  - name: orphaning a postgresql does not save its protected volume
    inventory: &protected
      - {<<: *claim, metadata: {name: pgdata-acid-0, labels: &kept {<<: *labels, ownerguard.dev/protect: "true"}}}
    oldObject: *cluster
    options: {propagationPolicy: Orphan}
    expect: &refused {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: a postgresql would take its protected credentials
    inventory:
      - {apiVersion: v1, kind: Secret, metadata: {name: postgres.acid.credentials, labels: *kept}}
    oldObject: *cluster
    expect: *refused

  - name: another postgresql takes nothing of this one
    inventory: *protected
    oldObject: {<<: *cluster, metadata: {name: other, uid: uid-other}}
    expect: {findings: []}
