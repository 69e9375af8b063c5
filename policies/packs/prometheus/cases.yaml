apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a retention policy gives a Prometheus volume to the StatefulSet
    inventory:
      - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, uid: uid-db}, spec: {selector: {matchLabels: {app: db}}, replicas: 0, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {operator.prometheus.io/name: other, app.kubernetes.io/instance: other}
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: a Prometheus volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a Prometheus is made the owner of its volume
    inventory:
      - {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: prometheus-owners, mode: warn}]}
