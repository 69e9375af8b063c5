# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: percona-xtradb-status}
spec:
  description: Percona XtraDB keeps a history of its last 20 states as its conditions.
  rules:
    - match:
        kinds: [{group: pxc.percona.com, kind: PerconaXtraDBCluster}]
      lower: {status-condition-duplicate: "off"}
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: percona-xtradb-volumes}
spec:
  description: With finalizers on a PerconaXtraDBCluster, the operator deletes its volumes and its users.
  notice: true
  rules:
    # A backup's volume has the first label too, but stays.
    - match:
        kinds: &claims [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: &labels {app.kubernetes.io/name: percona-xtradb-cluster}
          matchExpressions:
            - {key: app.kubernetes.io/component, operator: NotIn, values: [proxysql]}
            - {key: percona.com/backup-name, operator: DoesNotExist}
      belongsTo: &data
        <<: &cluster {group: pxc.percona.com, kind: PerconaXtraDBCluster}
        label: app.kubernetes.io/instance
        deletedWith:
          - &finalizer {path: "metadata.finalizers[*]", for: some, in: [percona.com/delete-pxc-pvc, delete-pxc-pvc]}

    # Secrets go by name, whatever their labels.
    - match: &secrets {kinds: [{group: "", kind: Secret}]}
      belongsTo:
        <<: *cluster
        namedAs: ["{spec.secretsName}", "internal-{metadata.name}", "{metadata.name}-mysql-init"]
        deletedWith: [*finalizer]

    - match: *secrets
      belongsTo:
        <<: *cluster
        namedAs: ["{metadata.name}-secrets"]
        deletedWith: [*finalizer, {path: spec.secretsName, default: "", equals: ""}]

    - match:
        kinds: *claims
        selector:
          matchLabels: {<<: *labels, app.kubernetes.io/component: proxysql}
      belongsTo:
        <<: *data
        deletedWith: [{path: "metadata.finalizers[*]", for: some, in: [percona.com/delete-proxysql-pvc, delete-proxysql-pvc]}]
