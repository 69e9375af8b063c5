# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: cloudnative-pg-volumes}
spec:
  description: A CloudNativePG volume is owned by its Cluster, or by nothing.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions: [{key: cnpg.io/cluster, operator: Exists}, {key: cnpg.io/pvcRole, operator: Exists}]
      onlyOwners: [&cluster {group: postgresql.cnpg.io, kind: Cluster}]
      message: Kubernetes would delete it with that owner, and a new Cluster does not adopt a volume that has one. Remove the reference

    - match: *claims
      belongsTo: {<<: *cluster, label: cnpg.io/cluster}
