apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: with the finalizer a PerconaServerMongoDB would take its protected volume
    inventory: &volume
      - <<: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        metadata:
          name: mongod-data-db-rs0-0
          labels: &labels
            <<: &protected {ownerguard.dev/protect: "true"}
            app.kubernetes.io/name: percona-server-mongodb
            app.kubernetes.io/instance: db
    oldObject: &cluster
      apiVersion: psmdb.percona.com/v1
      kind: PerconaServerMongoDB
      metadata: {name: db, uid: uid-db, finalizers: [percona.com/delete-psmdb-pods-in-order, percona.com/delete-psmdb-pvc]}
    expect: &refused {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: with the finalizer's older name it would take the encryption key
    inventory:
      - {apiVersion: v1, kind: Secret, metadata: {name: db-mongodb-encryption-key, labels: *protected}}
    oldObject: {<<: *cluster, metadata: {name: db, uid: uid-db, finalizers: [delete-psmdb-pvc]}}
    expect: *refused

  - name: a PerconaServerMongoDB that names no users' Secret would take the usual one
    inventory:
      - {apiVersion: v1, kind: Secret, metadata: {name: percona-server-mongodb-users, labels: *protected}}
    oldObject: *cluster
    expect: *refused

  - name: one that names its own leaves the usual one, and a Secret that only has its labels
    inventory:
      - {apiVersion: v1, kind: Secret, metadata: {name: percona-server-mongodb-users, labels: *protected}}
      - {apiVersion: v1, kind: Secret, metadata: {name: backup-login, labels: *labels}}
    oldObject: {<<: *cluster, spec: {secrets: {users: logins}}}
    expect: {findings: []}

  - name: without the finalizer a PerconaServerMongoDB leaves its volume
    inventory: *volume
    oldObject: {<<: *cluster, metadata: {name: db, uid: uid-db, finalizers: [percona.com/delete-psmdb-pods-in-order]}}
    expect: {findings: []}
