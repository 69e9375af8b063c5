apiVersion: ownerguard.dev/v1
kind: Test
inventory:
  - {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: node-1, uid: uid-machine}}
  - {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: node-1, uid: uid-config}}
cases:
  - name: the Machine is made a second controller of the bootstrap Secret
    object:
      <<: &secret {apiVersion: v1, kind: Secret, type: cluster.x-k8s.io/secret, data: {value: eA==}}
      metadata:
        name: node-1
        ownerReferences:
          - &machine {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, name: node-1, uid: uid-machine, controller: true}
          - &config
            apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
            kind: KubeadmConfig
            name: node-1
            uid: uid-config
            controller: true
    expect: &repaired
      findings: [{rule: cluster-api-bootstrap-secret, mode: repaired}]
      owners: [*config]

  - name: the Machine alone gives way to the KubeadmConfig
    object: {<<: *secret, metadata: {name: node-1, ownerReferences: [*machine]}}
    expect: *repaired

  - name: with no KubeadmConfig of that name the Secret is refused
    object: {<<: *secret, metadata: {name: node-2, ownerReferences: [*machine]}}
    expect: {findings: [{rule: cluster-api-bootstrap-secret, mode: deny, message: does not exist}]}

  - name: the right chain passes
    object: {<<: *secret, metadata: {name: node-1, ownerReferences: [*config, {<<: *machine, controller: false}]}}
    expect: {findings: []}

  - name: a Secret of another type may belong to a Machine
    object: {<<: *secret, type: Opaque, metadata: {name: node-1, ownerReferences: [*machine]}}
    expect: {findings: []}

  - name: a Machine mirrors its Node again once the workload cluster is back
    subresource: status
    oldObject:
      <<: &worker {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: worker}}
      status: {conditions: [{type: NodeHealthy, status: Unknown, lastTransitionTime: "2026-03-02T08:00:00Z"}]}
    object: {<<: *worker, status: {conditions: [{type: NodeHealthy, status: "True", lastTransitionTime: "2026-02-01T08:00:00Z"}]}}
    expect: {findings: []}

  - name: a Machine is made the owner of another Machine
    object:
      <<: *worker
      metadata: {name: worker, ownerReferences: [*machine]}
    expect: &misowned {findings: [{rule: cluster-api-owners, mode: warn}]}

  - name: a MachineSet controls its Machine
    inventory: &sets
      - {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, metadata: {name: workers, uid: uid-workers}}
    object:
      <<: *worker
      metadata:
        name: worker
        ownerReferences: [&workers {<<: *machine, kind: MachineSet, name: workers, uid: uid-workers}]
    expect: {findings: []}

  - name: a Machine may belong to another provider's control plane
    inventory:
      - {apiVersion: example.com/v1, kind: Database, metadata: {name: plane, uid: uid-plane}}
    object:
      <<: *worker
      metadata:
        name: worker
        ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: plane, uid: uid-plane, controller: true}]
    expect: {findings: []}

  - name: a MachineSet owns the KubeadmConfig that it makes, until there is a Machine
    inventory: *sets
    object:
      <<: &new-config {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig}
      metadata: {name: node-3, ownerReferences: [{<<: *workers, controller: false}]}
    expect: {findings: [{rule: no-controller, mode: audit}]}

  - name: a MachineSet controls a KubeadmConfig, which its Machine then cannot
    inventory: *sets
    object: {<<: *new-config, metadata: {name: node-3, ownerReferences: [*workers]}}
    expect: *misowned
