# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: mariadb-owners}
spec:
  description: A MariaDB data volume is owned only through its StatefulSet's retention policy, and a MaxScale deletes its own.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: {matchLabels: {app.kubernetes.io/name: mariadb, pvc.k8s.mariadb.com/role: storage}}
      onlyOwners: [{group: apps, kind: StatefulSet}, {group: "", kind: Pod}]
      message: Kubernetes would delete it with that owner. Use spec.storage.pvcRetentionPolicy instead

    - match: *claims
      belongsTo: {group: k8s.mariadb.com, kind: MariaDB, label: app.kubernetes.io/instance}

    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: {matchLabels: {app.kubernetes.io/name: maxscale}}
      belongsTo: {group: k8s.mariadb.com, kind: MaxScale, label: app.kubernetes.io/instance, deletedWith: true}
