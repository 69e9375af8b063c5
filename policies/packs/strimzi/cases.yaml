apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a Kafka's conditions are stamped afresh
    subresource: status
    oldObject: &stored
      <<: &kafka {apiVersion: kafka.strimzi.io/v1, kind: Kafka, metadata: {name: clicks}}
      status: {conditions: [&ready {type: Ready, status: "True", lastTransitionTime: "2026-03-02T08:00:00.123456789Z"}]}
    object: {<<: *kafka, status: {conditions: [{<<: *ready, lastTransitionTime: "2026-03-02T08:02:00.987654321Z"}]}}
    expect: {findings: []}

  - name: two findings with one reason are two Warnings
    subresource: status
    oldObject: *stored
    object:
      <<: *kafka
      status:
        conditions:
          - *ready
          - &warning {type: Warning, status: "True", reason: KafkaStorage, message: One broker has no disk}
          - {<<: *warning, message: One controller has no disk}
    expect: {findings: []}

  - name: an old copy of a Kafka's status comes back
    subresource: status
    oldObject: *stored
    object: {<<: *kafka, status: {conditions: [{<<: *ready, status: "False", lastTransitionTime: "2026-03-01T08:00:00Z"}]}}
    expect: {findings: [{rule: status-condition-rewound, mode: warn}]}

  - name: with deleteClaim a node pool owns its volume, and does not control it
    inventory:
      - {apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/pool-name: db}
        ownerReferences: [{apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, name: db, uid: uid-db, controller: false}]
    expect: {findings: []}

  - name: a Kafka volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a Kafka volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: strimzi-owners, mode: warn}]}

  - name: orphaning a node pool does not save a volume that has deleteClaim
    inventory:
      - <<: *claim
        metadata: &pooled
          name: data
          labels: {<<: *labels, ownerguard.dev/protect: "true"}
          annotations: {strimzi.io/delete-claim: "true"}
          ownerReferences: [{apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, name: db, uid: uid-db}]
    oldObject: &pool {apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, metadata: {name: db, uid: uid-db}}
    options: {propagationPolicy: Orphan}
    expect: {findings: [{rule: protected, mode: deny, message: '"data". To let it go'}]}

  - name: a node pool leaves a volume that has no deleteClaim
    inventory:
      - {<<: *claim, metadata: {<<: *pooled, annotations: {strimzi.io/delete-claim: "false"}, ownerReferences: []}}
    oldObject: *pool
    expect: {findings: []}
