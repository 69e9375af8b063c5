apiVersion: ownerguard.dev/v1
kind: Test
inventory:
  - {apiVersion: apps.kubeblocks.io/v1alpha1, kind: Configuration, metadata: {name: shop-mysql, uid: uid-old}}
cases:
  - name: a ConfigMap is written while its old owner still controls it
    inventory:
      - &parameters {apiVersion: parameters.kubeblocks.io/v1alpha1, kind: ComponentParameter, metadata: {name: shop-mysql}}
    oldObject: &config
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: shop-mysql-config
        labels:
          config.kubeblocks.io/config-spec: mysql-config
          app.kubernetes.io/instance: shop
          apps.kubeblocks.io/component-name: mysql
        ownerReferences:
          - {apiVersion: apps.kubeblocks.io/v1alpha1, kind: Configuration, name: shop-mysql, uid: uid-old, controller: true}
    object: &edited {<<: *config, data: {my.cnf: ""}}
    expect:
      findings: [{rule: kubeblocks-config-owner, mode: repaired}]
      owners: [{kind: ComponentParameter, name: shop-mysql, controller: true}]

  - name: until the ComponentParameter exists the Configuration is right
    oldObject: *config
    object: *edited
    expect: {findings: [], owners: [{kind: Configuration, name: shop-mysql}]}

  - name: a change is Finished while one of its parts is not
    subresource: status
    oldObject: *parameters
    object: {<<: *parameters, status: {phase: Finished, configurationStatus: [{name: mysql-config, phase: Upgrading}]}}
    expect: {findings: [{rule: kubeblocks-parameter-status, mode: warn}]}

  - name: an OpsRequest succeeds before its Parameter has finished
    inventory:
      - {apiVersion: parameters.kubeblocks.io/v1alpha1, kind: Parameter, metadata: {name: tune}, status: {phase: Running}}
    subresource: status
    oldObject: &request
      apiVersion: operations.kubeblocks.io/v1alpha1
      kind: OpsRequest
      metadata: {name: tune}
      spec: {type: Reconfiguring}
    object: &succeeded {<<: *request, status: {phase: Succeed}}
    expect: {findings: [{rule: kubeblocks-ops-status, mode: warn}]}

  - name: a release that makes no Parameter passes
    subresource: status
    oldObject: *request
    object: *succeeded
    expect: {findings: []}

  - name: orphaning a KubeBlocks Cluster does not save its volume
    inventory:
      - &component
        apiVersion: apps.kubeblocks.io/v1
        kind: Component
        metadata:
          name: db-mysql
          uid: uid-component
          labels: &of-component
            app.kubernetes.io/managed-by: kubeblocks
            app.kubernetes.io/instance: db
            apps.kubeblocks.io/component-name: mysql
          ownerReferences: [{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, name: db, uid: uid-cluster, controller: true}]
      - &instances
        apiVersion: workloads.kubeblocks.io/v1
        kind: InstanceSet
        metadata:
          name: db-mysql
          uid: uid-instances
          labels: *of-component
          ownerReferences: [{apiVersion: apps.kubeblocks.io/v1, kind: Component, name: db-mysql, uid: uid-component, controller: true}]
      - &data
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data-db-mysql-0
          labels: {<<: *of-component, workloads.kubeblocks.io/instance: db-mysql, ownerguard.dev/protect: "true"}
          ownerReferences: [{apiVersion: workloads.kubeblocks.io/v1, kind: InstanceSet, name: db-mysql, uid: uid-instances, controller: true}]
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    oldObject: &cluster {apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: db, uid: uid-cluster}}
    options: {propagationPolicy: Orphan}
    expect: &lost {findings: [{rule: protected, mode: deny, message: '"data-db-mysql-0". To let it go'}]}

  - name: a KubeBlocks Cluster leaves a volume that is retained
    inventory: &retained
      - *component
      - {<<: *instances, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}
      - *data
    oldObject: *cluster
    expect: {findings: []}

  - name: in the foreground the collector may take a retained volume before KubeBlocks lets go of it
    inventory: *retained
    oldObject: *cluster
    options: {propagationPolicy: Foreground}
    expect: {findings: [{rule: protected, mode: deny}]}
