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
