apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a retention policy gives a MariaDB volume to the StatefulSet
    inventory:
      - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, uid: uid-db}, spec: {selector: {matchLabels: {app: db}}, replicas: 0, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}
    object:
      <<: &claim {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      metadata:
        name: data
        labels: &labels {app.kubernetes.io/name: mariadb, app.kubernetes.io/instance: other, pvc.k8s.mariadb.com/role: storage}
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: uid-db, controller: true}]
    expect: {findings: []}

  - name: a MariaDB volume may have no owner
    object: {<<: *claim, metadata: {name: data, labels: *labels}}
    expect: {findings: []}

  - name: a MariaDB is made the owner of its data
    inventory:
      - {apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, metadata: {name: other, uid: uid-other}}
    object:
      <<: *claim
      metadata:
        name: data
        labels: *labels
        ownerReferences: [{apiVersion: k8s.mariadb.com/v1alpha1, kind: MariaDB, name: other, uid: uid-other, controller: true}]
    expect: {findings: [{rule: mariadb-owners, mode: warn}]}

  - name: a MaxScale would take its protected volume
    inventory: &proxy
      - <<: *claim
        metadata:
          name: storage-proxy-0
          labels: {app.kubernetes.io/name: maxscale, app.kubernetes.io/instance: proxy, ownerguard.dev/protect: "true"}
    oldObject: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MaxScale, metadata: {name: proxy}}
    expect: {findings: [{rule: protected, mode: deny, message: an operator would delete}]}

  - name: a MaxScale leaves the volume of another
    inventory: *proxy
    oldObject: {apiVersion: k8s.mariadb.com/v1alpha1, kind: MaxScale, metadata: {name: other}}
    expect: {findings: []}
