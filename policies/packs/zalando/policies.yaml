# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: zalando-volumes}
spec:
  description: The Zalando operator deletes the volumes of a postgresql that has gone, with no reference to show it.
  notice: true
  rules:
    # Unless enable_persistent_volume_claim_deletion is false in its configuration, which no object shows.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}, {group: "", kind: Pod}, {group: apps, kind: StatefulSet}]
        selector: {matchLabels: {application: spilo}}
      belongsTo: {group: acid.zalan.do, kind: postgresql, label: cluster-name, deletedWith: true}
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: zalando-secrets}
spec:
  description: The Zalando operator deletes the Secrets of a postgresql that has gone.
  notice: true
  rules:
    # Unless enable_secrets_deletion is false.
    - match:
        kinds: [{group: "", kind: Secret}]
        selector: {matchLabels: {application: spilo}}
      belongsTo: {group: acid.zalan.do, kind: postgresql, label: cluster-name, deletedWith: true}
