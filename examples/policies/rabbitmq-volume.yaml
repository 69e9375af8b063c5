# yaml-language-server: $schema=../../schemas/policy.schema.json
# A reference in a StatefulSet's volumeClaimTemplates is copied to every volume, and deletes it with the custom
# resource whatever persistentVolumeClaimRetentionPolicy says. This strips it as each volume is created.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: rabbitmq-volume}
spec:
  description: A RabbitMQ volume outlives its RabbitmqCluster.
  mode: deny
  repair: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
      forbid: [{group: rabbitmq.com, kind: RabbitmqCluster}]
