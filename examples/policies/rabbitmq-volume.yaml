# yaml-language-server: $schema=../../schemas/policy.schema.json
# The operator ties a volume to its RabbitmqCluster in one of two ways, by version.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: rabbitmq-volume}
spec:
  description: A RabbitMQ volume outlives its RabbitmqCluster.
  mode: deny
  repair: true
  rules:
    # Up to 2.22.3, and for overridden claim templates, a reference in the template is copied to every volume. This
    # strips it as each is created.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
      forbid: [{group: rabbitmq.com, kind: RabbitmqCluster}]
---
# Later versions have the StatefulSet own its volumes. Kubernetes would put that reference back, and refusing it would
# stop the StatefulSet, so this only warns.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: rabbitmq-volume-retention}
spec:
  description: A RabbitMQ volume outlives its StatefulSet.
  mode: warn
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: {matchLabels: {app.kubernetes.io/component: rabbitmq}}
      forbid: [{group: apps, kind: StatefulSet}]
      warnOnly: true
      message: Set whenDeleted to Retain in spec.override.statefulSet.spec.persistentVolumeClaimRetentionPolicy
