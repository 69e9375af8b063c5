# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: strimzi-status}
spec:
  description: Strimzi stamps every condition afresh on each write.
  rules:
    - match:
        kinds: [{group: kafka.strimzi.io, kind: "*"}]
      lower: {status-timestamp-only: "off"}
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: strimzi-owners}
spec:
  description: A Strimzi volume is owned by its node pool at most, and Strimzi's references name no controller.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions: [{key: strimzi.io/cluster, operator: Exists}]
      # Before node pools, deleteClaim gave it to the Kafka.
      onlyOwners: [{group: kafka.strimzi.io, kind: KafkaNodePool}, &kafka {group: kafka.strimzi.io, kind: Kafka}]

    - match: *claims
      belongsTo: {<<: *kafka, label: strimzi.io/cluster}

    # Once its pool has gone, the Kafka no longer wants the claim, with or without a reference.
    - match:
        <<: *claims
        when: [{path: 'metadata.annotations["strimzi.io/delete-claim"]', equals: "true"}]
      belongsTo: {group: kafka.strimzi.io, kind: KafkaNodePool, label: strimzi.io/pool-name, deletedWith: true}

    - match:
        kinds: [{group: "*", kind: "*"}]
        selector:
          matchExpressions:
            - {key: strimzi.io/kind, operator: In, values: [Kafka, KafkaBridge, KafkaConnect, KafkaMirrorMaker2, KafkaUser]}
      lower: {no-controller: "off"}
