# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: rabbitmq-owners}
spec:
  description: A RabbitMQ volume is owned by its RabbitmqCluster, or through its StatefulSet.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {app.kubernetes.io/component: rabbitmq}
          matchExpressions: [{key: app.kubernetes.io/name, operator: Exists}]
      # The first up to release 2.22.3, and the second after it. A Pod owns a claim that is scaled away.
      onlyOwners: [&cluster {group: rabbitmq.com, kind: RabbitmqCluster}, {group: apps, kind: StatefulSet}, {group: "", kind: Pod}]

    - match: *claims
      belongsTo: {<<: *cluster, label: app.kubernetes.io/name}
