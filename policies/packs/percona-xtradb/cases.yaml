apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a cluster is ready again after an error
    subresource: status
    oldObject: &stored
      <<: &cluster {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, metadata: {name: ledger, generation: 2}}
      status:
        observedGeneration: 2
        conditions:
          - &ready {type: ready, status: "True", lastTransitionTime: "2026-03-02T08:00:00Z"}
          - &error {type: error, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}
    object:
      <<: *cluster
      status: {observedGeneration: 2, conditions: [*ready, *error, {<<: *ready, lastTransitionTime: "2026-03-02T09:05:00Z"}]}
    expect: {findings: []}

  - name: the status of an earlier generation comes back
    subresource: status
    oldObject: *stored
    object: {<<: *cluster, status: {observedGeneration: 1, conditions: [*ready]}}
    expect: {findings: [{rule: status-generation-rewound, mode: deny}]}

  - name: with the finalizer a PerconaXtraDBCluster would take its protected volume
    inventory: &data
      - <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        metadata:
          name: datadir-db-pxc-0
          labels: &labels
            app.kubernetes.io/name: percona-xtradb-cluster
            app.kubernetes.io/instance: db
            app.kubernetes.io/component: pxc
            ownerguard.dev/protect: "true"
    oldObject: &finalized
      apiVersion: pxc.percona.com/v1
      kind: PerconaXtraDBCluster
      metadata: {name: db, uid: uid-db, finalizers: [percona.com/delete-pxc-pvc]}
    expect: &refused {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: that finalizer leaves ProxySQL's volume and a backup's
    inventory:
      - &proxy {<<: *claim, metadata: {name: proxydata, labels: {<<: *labels, app.kubernetes.io/component: proxysql}}}
      - {<<: *claim, metadata: {name: xb-nightly, labels: {<<: *labels, percona.com/backup-name: nightly}}}
    oldObject: *finalized
    expect: {findings: []}

  - name: ProxySQL's finalizer would take its volume
    inventory: [*proxy]
    oldObject: &proxied {<<: *finalized, metadata: {name: db, uid: uid-db, finalizers: [percona.com/delete-proxysql-pvc]}}
    expect: *refused

  - name: ProxySQL's finalizer leaves the data
    inventory: *data
    oldObject: *proxied
    expect: {findings: []}

  - name: a PerconaXtraDBCluster would take the users' Secret that its spec names
    inventory: [&logins {apiVersion: v1, kind: Secret, metadata: {name: logins, labels: &protected {ownerguard.dev/protect: "true"}}}]
    oldObject: {<<: *finalized, spec: {secretsName: logins}}
    expect: *refused

  - name: a PerconaXtraDBCluster that names none would take the Secret of the usual name
    inventory: [{<<: *logins, metadata: {name: db-secrets, labels: *protected}}]
    oldObject: *finalized
    expect: *refused

  - name: a PerconaXtraDBCluster leaves a Secret that only has its labels
    inventory: [{<<: *logins, metadata: {name: logins, labels: *labels}}]
    oldObject: *finalized
    expect: {findings: []}
