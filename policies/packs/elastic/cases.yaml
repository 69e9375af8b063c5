apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: an Elasticsearch owns its volume, and does not control it
    inventory:
      - {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: db, uid: uid-db}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {elasticsearch.k8s.elastic.co/cluster-name: db}
        ownerReferences: [{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, name: db, uid: uid-db, controller: false}]
    expect: {findings: []}

  - name: an Elasticsearch volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: an Elasticsearch volume is given to something else
    inventory:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: elastic-owners, mode: warn}]}

  - name: an Elasticsearch is deleted, and its operator would delete the protected password
    inventory:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: db-es-elastic-user
          labels: &password {eck.k8s.elastic.co/owner-kind: Elasticsearch, eck.k8s.elastic.co/owner-name: db, ownerguard.dev/protect: "true"}
    oldObject: &cluster {apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: db, uid: uid-db}}
    expect: {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: a copy of the password from another namespace does not go with this Elasticsearch
    inventory:
      - {apiVersion: v1, kind: Secret, metadata: {name: copy, labels: {<<: *password, eck.k8s.elastic.co/owner-namespace: elsewhere}}}
    oldObject: *cluster
    expect: {findings: []}
