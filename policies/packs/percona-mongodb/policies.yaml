# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: percona-mongodb-volumes}
spec:
  description: With a finalizer on a PerconaServerMongoDB, the operator deletes its volumes, its users and its encryption key.
  notice: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: {matchLabels: {app.kubernetes.io/name: percona-server-mongodb}}
      belongsTo:
        <<: &cluster {group: psmdb.percona.com, kind: PerconaServerMongoDB}
        label: app.kubernetes.io/instance
        deletedWith:
          - &finalizer {path: "metadata.finalizers[*]", for: some, in: [percona.com/delete-psmdb-pvc, delete-psmdb-pvc]}

    # Secrets go by name, whatever their labels. An encryption key of another name stays.
    - match: &secrets {kinds: [{group: "", kind: Secret}]}
      belongsTo:
        <<: *cluster
        namedAs:
          - "{spec.secrets.users}"
          - internal-{metadata.name}
          - internal-{metadata.name}-users
          - "{metadata.name}-mongodb-encryption-key"
        deletedWith: [*finalizer]

    - match: *secrets
      belongsTo:
        <<: *cluster
        namedAs: [percona-server-mongodb-users]
        deletedWith: [*finalizer, {path: spec.secrets.users, default: "", equals: ""}]
