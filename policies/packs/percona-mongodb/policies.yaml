# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: percona-mongodb-volumes}
spec:
  description: With a finalizer on a PerconaServerMongoDB, the operator deletes its volumes, its users and its encryption key.
  notice: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}, {group: "", kind: Secret}]
        selector: {matchLabels: {app.kubernetes.io/name: percona-server-mongodb}}
      belongsTo:
        group: psmdb.percona.com
        kind: PerconaServerMongoDB
        label: app.kubernetes.io/instance
        deletedWith:
          - {path: "metadata.finalizers[*]", for: some, in: [percona.com/delete-psmdb-pvc, delete-psmdb-pvc]}
