apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: an older RabbitmqCluster controls its volume
    inventory:
      - {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {app.kubernetes.io/name: db, app.kubernetes.io/component: rabbitmq}
        ownerReferences: [{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: a retained RabbitMQ volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a RabbitMQ volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: rabbitmq-owners, mode: warn}]}

  - name: a newer RabbitmqCluster leaves its volume to the StatefulSet
    inventory:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db-server, uid: uid-server}
        spec: {selector: {matchLabels: {app: db}}, replicas: 0, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db-server, uid: uid-server, controller: true}]
    expect: {findings: []}
