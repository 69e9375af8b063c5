# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: elastic-owners}
spec:
  description: An Elasticsearch owns its volumes without controlling them, and its operator deletes its ownerless Secrets.
  notice: true
  rules:
    - match: &claims
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector: &labelled
          matchExpressions: [{key: elasticsearch.k8s.elastic.co/cluster-name, operator: Exists}]
      onlyOwners: [&cluster {group: elasticsearch.k8s.elastic.co, kind: Elasticsearch}, {group: "", kind: Pod}]

    - match: *claims
      belongsTo: {<<: *cluster, label: elasticsearch.k8s.elastic.co/cluster-name}

    # It also owns the Pods while a StatefulSet is made again to grow its volumes.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}, {group: "", kind: Pod}]
        selector: *labelled
      lower: {no-controller: "off"}

    # These have no owner on purpose, so that a copy in another namespace is not collected.
    - match:
        kinds: [{group: "", kind: Secret}]
        selector: {matchLabels: {eck.k8s.elastic.co/owner-kind: Elasticsearch}}
        when:
          - path: metadata.labels["eck.k8s.elastic.co/owner-namespace"]
            default: &own {path: metadata.namespace, default: default}
            equals: *own
      belongsTo: {<<: *cluster, label: eck.k8s.elastic.co/owner-name, deletedWith: true}
