# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: crunchy-owners}
spec:
  description: A Crunchy volume is owned by its PostgresCluster, and the root certificate by all of them.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions: [{key: postgres-operator.crunchydata.com/cluster, operator: Exists}]
      onlyOwners: [&cluster {group: postgres-operator.crunchydata.com, kind: PostgresCluster}, {group: "", kind: Pod}]

    - match: *claims
      belongsTo: {<<: *cluster, label: postgres-operator.crunchydata.com/cluster}

    - match:
        kinds: [{group: "", kind: Secret}]
        when: [{path: metadata.name, equals: pgo-root-cacert}]
      lower: {no-controller: "off"}
