apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: the status says Ready and Error at once
    subresource: status
    oldObject: &mysql {apiVersion: ps.percona.com/v1, kind: PerconaServerMySQL, metadata: {name: mysql}}
    object:
      <<: *mysql
      status:
        state: error
        conditions: [&ready {type: Ready, status: "True", lastTransitionTime: "2026-01-01T10:05:00Z"}, {<<: *ready, type: Error}]
    expect: {findings: [{rule: percona-status, mode: warn}]}

  - name: a healthy status passes
    subresource: status
    oldObject: *mysql
    object: &healthy
      <<: *mysql
      status: &status
        state: ready
        mysql: {state: ready, size: 3, ready: 3}
        conditions: [*ready, {<<: *ready, type: InnoDBClusterBootstrapped}]
    expect: {findings: []}

  - name: an old status under a fresh version is refused
    subresource: status
    oldObject: *healthy
    object: {<<: *mysql, status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T10:00:00Z"}]}}
    expect:
      findings:
        - {rule: status-condition-rewound, mode: deny}
        - {rule: percona-status, mode: warn, message: InnoDBClusterBootstrapped}

  - name: a component is ready below its size
    subresource: status
    oldObject: *healthy
    object: {<<: *mysql, status: {<<: *status, haproxy: {state: ready, size: 2}}}
    expect: {findings: [{rule: percona-status, mode: warn, message: status.haproxy.ready}]}

  - name: with the finalizer a PerconaServerMySQL would take its protected volume
    inventory: &data
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: datadir-db-mysql-0
          labels:
            <<: &protected {ownerguard.dev/protect: "true"}
            app.kubernetes.io/part-of: percona-server
            app.kubernetes.io/component: database
            app.kubernetes.io/instance: db
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    oldObject: &finalized {<<: *mysql, metadata: {name: db, uid: uid-db, finalizers: [percona.com/delete-mysql-pvc]}}
    options: {propagationPolicy: Orphan}
    expect: &operator-deletes {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: with the finalizer a PerconaServerMySQL would take its users
    inventory: [{apiVersion: v1, kind: Secret, metadata: {name: db-secrets, labels: *protected}}]
    oldObject: *finalized
    expect: *operator-deletes

  - name: by default a PerconaServerMySQL leaves its volume
    inventory: *data
    oldObject: {<<: *mysql, metadata: {name: db, uid: uid-db}}
    expect: {findings: []}
