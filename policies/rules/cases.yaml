# One example of each built-in rule. `ownerguard explain` shows them, and the tests replay them on a real API server.
apiVersion: ownerguard.dev/v1
kind: Test
inventory:
  - {apiVersion: example.com/v1, kind: Database, metadata: {name: orders, uid: uid-orders}}
  - {apiVersion: example.com/v1, kind: Database, metadata: {name: billing, uid: uid-billing}}
cases:
  - name: a Secret with one live controller
    object:
      <<: &secret {apiVersion: v1, kind: Secret}
      metadata:
        name: credentials
        ownerReferences: [&orders {apiVersion: example.com/v1, kind: Database, name: orders, uid: uid-orders, controller: true}]
    expect: {findings: []}

  - name: two operators both claim a Secret
    object:
      <<: *secret
      metadata:
        name: credentials
        ownerReferences: [*orders, &billing {<<: *orders, name: billing, uid: uid-billing}]
    expect: {findings: [{rule: two-controllers, mode: deny}]}

  - name: an owner is added without the controller flag
    object: {<<: *secret, metadata: {name: credentials, ownerReferences: [&plain {<<: *orders, controller: false}]}}
    expect: {findings: [{rule: no-controller, mode: audit}]}

  - name: a Secret is applied from a dump, with the UID that its owner had before
    object: &restored {<<: *secret, metadata: {name: credentials, ownerReferences: [{<<: *orders, uid: old-uid}]}}
    expect: {findings: [{rule: owner-missing, mode: deny, message: another UID}]}

  - name: a sync tool's dead reference is stripped
    settings: {restoreUsers: [cluster-sync]}
    user: {name: cluster-sync}
    object: *restored
    expect: {findings: [{rule: owner-missing, mode: repaired}], owners: []}

  - name: a reference names a version that is no longer served
    object:
      <<: *secret
      metadata:
        name: credentials
        ownerReferences: [{apiVersion: apps/v1beta1, kind: StatefulSet, name: db, uid: uid-db, controller: true}]
    expect: {findings: [{rule: owner-kind-unknown, mode: warn}]}

  - name: a ClusterRole is owned by a namespaced resource
    object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: orders, ownerReferences: [*orders]}}
    expect: {findings: [{rule: owner-scope, mode: warn}]}

  - name: one owner is listed with and without the controller flag
    object: {<<: *secret, metadata: {name: credentials, ownerReferences: [*orders, *plain]}}
    expect: {findings: [{rule: owner-duplicate, mode: warn}]}

  - name: a Secret is made its own owner
    oldObject: &unowned {<<: *secret, metadata: {name: credentials, uid: uid-credentials}}
    object:
      <<: *secret
      metadata:
        name: credentials
        ownerReferences: [&credentials {<<: *secret, name: credentials, uid: uid-credentials, controller: true}]
    expect: {findings: [{rule: owner-self, mode: deny}]}

  - name: a Secret is given to the ConfigMap that it owns
    inventory: [{apiVersion: v1, kind: ConfigMap, metadata: {name: config, uid: uid-config, ownerReferences: [*credentials]}}]
    oldObject: *unowned
    object:
      <<: *secret
      metadata:
        name: credentials
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: config, uid: uid-config, controller: true}]
    expect: {findings: [{rule: owner-cycle, mode: warn}]}

  - name: a Secret is taken from a controller that still exists
    oldObject: {<<: *secret, metadata: {name: credentials, ownerReferences: [*orders]}}
    object: {<<: *secret, metadata: {name: credentials, ownerReferences: [*billing]}}
    expect: {findings: [{rule: controller-takeover, mode: audit}]}

  - name: a status is written from a read that another writer has overtaken
    subresource: status
    oldObject:
      <<: &database {apiVersion: example.com/v1, kind: Database, metadata: {name: stock}}
      metadata: {name: stock, resourceVersion: "8"}
      status: {phase: Ready}
    object: {<<: *database, metadata: {name: stock, resourceVersion: "7"}, status: {phase: Creating}}
    expect: {findings: [{rule: status-stale, mode: deny, message: status.phase}]}

  - name: a status is built from scratch and sent with no version
    subresource: status
    oldObject: {apiVersion: v1, kind: Service, metadata: {name: db, resourceVersion: "8"}, spec: {clusterIP: None}}
    object: {apiVersion: v1, kind: Service, metadata: {name: db}, status: {loadBalancer: {}}}
    expect: {findings: [{rule: status-unversioned, mode: warn}]}

  - name: a former leader patches in what it saw at generation 1
    subresource: status
    oldObject: {<<: *database, metadata: {name: stock, generation: 2}, status: {observedGeneration: 2}}
    object: {<<: *database, status: {observedGeneration: 1}}
    expect: {findings: [{rule: status-generation-rewound, mode: deny}]}

  - name: an old copy of a status is written under a fresh version
    subresource: status
    oldObject: &ready-database
      <<: *database
      status: {conditions: [&ready {type: Ready, status: "True", lastTransitionTime: "2026-01-01T10:05:00Z"}]}
    object: {<<: *database, status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T10:00:00Z"}]}}
    expect: {findings: [{rule: status-condition-rewound, mode: warn}]}

  - name: a condition is appended on every reconcile
    subresource: status
    oldObject: *ready-database
    object: {<<: *database, status: {conditions: [*ready, *ready]}}
    expect: {findings: [{rule: status-condition-duplicate, mode: warn}]}

  - name: one controller replaces a status that another contributes to
    subresource: status
    options: {fieldManager: database-operator}
    oldObject:
      <<: *database
      metadata: {name: stock, managedFields: [{manager: dns-operator, fieldsV1: {"f:status": {"f:host": {}}}}]}
      status: {host: stock.example.com}
    object: {<<: *database, status: {phase: Ready}}
    expect: {findings: [{rule: status-field-erased, mode: audit}]}

  - name: a condition gets a fresh time on every reconcile
    subresource: status
    oldObject: *ready-database
    object: {<<: *database, status: {conditions: [{<<: *ready, lastTransitionTime: "2026-01-01T10:05:01Z"}]}}
    expect: {findings: [{rule: status-timestamp-only, mode: audit}]}

  - name: a database is deleted while it owns a protected volume
    inventory:
      - &protected
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
          labels: {ownerguard.dev/protect: "true"}
          ownerReferences: [&ledger {<<: *orders, name: ledger, uid: uid-ledger}]
        spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
    oldObject: &deleted {<<: *database, metadata: {name: ledger, uid: uid-ledger}}
    expect: {findings: [{rule: protected, mode: deny, message: 'Database "ledger" -> PersistentVolumeClaim "data"'}]}

  - name: orphaning leaves the protected volume
    inventory: [*protected]
    oldObject: *deleted
    options: {propagationPolicy: Orphan}
    expect: {findings: []}

  - name: a database is deleted while it owns a bound claim
    inventory:
      - {<<: *protected, metadata: {name: data, ownerReferences: [*ledger]}, spec: {<<: *claim, volumeName: ledger}}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: ledger}
        spec: {accessModes: [ReadWriteOnce], capacity: {storage: 20Gi}, csi: {driver: example.com, volumeHandle: a}, persistentVolumeReclaimPolicy: Delete}
    oldObject: *deleted
    expect: {findings: [{rule: delete-loses-data, mode: warn, message: '1 bound claim (20Gi: "data")'}]}

  - name: an operator resets the labels of a protected volume
    oldObject: {<<: *protected, metadata: {name: data, labels: {ownerguard.dev/protect: "true"}}}
    object: {<<: *protected, metadata: {name: data}}
    expect: {findings: [{rule: protected, mode: repaired, message: put the label back}]}

  - name: a protected volume is released
    oldObject: {<<: *protected, metadata: {name: data, labels: {ownerguard.dev/protect: "true"}}}
    object: {<<: *protected, metadata: {name: data, labels: {ownerguard.dev/protect: "false"}}}
    expect: {findings: [{rule: protection-ended, mode: warn}]}

  - name: the label is put on what an operator controls
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, labels: {ownerguard.dev/protect: "true"}, ownerReferences: [*orders]}
    expect: {findings: [{rule: protection-ineffective, mode: warn, message: Database "orders" controls it}]}

  - name: a forced apply drops the condition of another manager
    subresource: status
    options: {fieldManager: database-operator}
    oldObject:
      <<: *database
      metadata:
        name: stock
        managedFields: [{manager: backup-operator, fieldsV1: &list {"f:status": {"f:conditions": {}}}}]
      status: {conditions: [*ready, {<<: *ready, type: BackedUp}]}
    object:
      <<: *database
      metadata: {name: stock, managedFields: [{manager: database-operator, operation: Apply, fieldsV1: *list}]}
      status: {conditions: [*ready]}
    expect:
      findings:
        - {rule: status-condition-erased, mode: warn, message: drops "BackedUp"}
        - {rule: status-field-erased, mode: audit}

  - name: an upgrade adds the same controller again, with other flags
    oldObject: {<<: *secret, metadata: {name: credentials, ownerReferences: [*orders]}}
    object: {<<: *secret, metadata: {name: credentials, ownerReferences: [*orders, &blocking {<<: *orders, blockOwnerDeletion: true}]}}
    expect: {findings: [{rule: owner-duplicate, mode: repaired}], owners: [*blocking]}

  - name: an operator makes a Secret again while its owner is deleted in the foreground
    inventory:
      - apiVersion: example.com/v1
        kind: Database
        metadata:
          name: going
          uid: uid-going
          deletionTimestamp: "2026-01-01T10:00:00Z"
          finalizers: [example.com/cleanup, foregroundDeletion]
    object: {<<: *secret, metadata: {name: credentials, ownerReferences: [{<<: *orders, name: going, uid: uid-going}]}}
    expect: {findings: [{rule: owner-terminating, mode: warn}]}

  - name: a claim has outlived its database
    stored:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data-orders-0}
      spec: {volumeName: pv-1, resources: {requests: {storage: 20Gi}}}
    expect: {findings: [{rule: volume-unused, mode: warn, message: 20Gi}]}

  - name: the spec has changed, and observedGeneration never followed
    stored:
      apiVersion: example.com/v1
      kind: Database
      metadata:
        name: stock
        generation: 2
        managedFields: [{manager: kubectl, operation: Update, time: "2026-01-01T10:00:00Z", fieldsV1: {"f:spec": {}}}]
      status: {observedGeneration: 1}
    expect: {findings: [{rule: status-generation-unobserved, mode: warn}]}

  - name: two controllers undo each other's address
    subresource: status
    turns: 30
    oldObject: {<<: &served {apiVersion: example.com/v1, kind: Database, metadata: {name: served}}, status: {address: 192.0.2.1}}
    object: {<<: *served, status: {address: 192.0.2.2}}
    expect: {findings: [{rule: status-write-loop, mode: warn, message: back and forth in status.address}]}

  - name: an address changes back a few times, and then stays
    subresource: status
    turns: 10
    oldObject: {<<: *served, status: {address: 192.0.2.1}}
    object: {<<: *served, status: {address: 192.0.2.2}}
    expect: {findings: []}

  - name: one gateway's list of parents replaces another's
    subresource: status
    oldObject: {<<: *served, status: {parents: [&inner {controllerName: example.com/inner, parentRef: {name: inner}}]}}
    object: {<<: *served, status: {parents: [&outer {controllerName: example.com/outer, parentRef: {name: outer}}]}}
    expect: {findings: [{rule: status-entry-erased, mode: warn, message: erases that of "example.com/inner"}]}

  - name: a Namespace asks the trash for a week, in days
    object: {apiVersion: v1, kind: Namespace, metadata: {name: asks-in-days, annotations: {ownerguard.dev/keep-for: 7d}}}
    expect: {findings: [{rule: keep-for-ineffective, mode: warn, message: no duration}]}

  - name: a Namespace asks the trash for a week, in hours
    object: {apiVersion: v1, kind: Namespace, metadata: {name: asks-in-hours, annotations: {ownerguard.dev/keep-for: 168h}}}
    expect: {findings: []}

  - name: a gateway adds its entry to another's
    subresource: status
    oldObject: {<<: *served, status: {parents: [*inner]}}
    object: {<<: *served, status: {parents: [*inner, *outer]}}
    expect: {findings: []}
