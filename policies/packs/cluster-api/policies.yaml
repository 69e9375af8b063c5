# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: cluster-api-bootstrap-secret}
spec:
  description: A bootstrap Secret belongs to its KubeadmConfig, which belongs to the Machine.
  mode: deny
  repair: true
  rules:
    # Other bootstrap providers' Secrets and the kubeconfig Secret look the same,
    # so this forbids the wrong controllers and does not demand a KubeadmConfig.
    - match:
        kinds: [{group: "", kind: Secret}]
        when:
          - {path: type, equals: cluster.x-k8s.io/secret}
          - {path: data.value, exists: true}
      forbid:
        - group: cluster.x-k8s.io
          kind: Machine
          as: controller
          replaceWith: &config {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: "{metadata.name}"}
        - group: cluster.x-k8s.io
          kind: MachinePool
          as: controller
          replaceWith: *config
      message: Kubernetes would then refuse its bootstrap config as controller. Make that config the controller

    # The first control plane node generates the certificates, and the control plane then adopts them.
    - match:
        kinds: [{group: "", kind: Secret}]
        when:
          - {path: type, equals: cluster.x-k8s.io/secret}
      allowHandover:
        from: {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig}
        to: {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane}
---
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: cluster-api-status}
spec:
  description: Cluster API mirrors other objects' conditions with their own times, which can go back.
  rules:
    - match:
        kinds: [{group: cluster.x-k8s.io, kind: "*"}]
      lower: {status-condition-rewound: "off"}
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: cluster-api-owners}
spec:
  description: Cluster API's own kinds own each other only as its controllers make them.
  notice: true
  rules:
    # Other providers' kinds are left alone, as owners and as dependents, and any object may have no owner yet.
    - match:
        kinds:
          - &cluster {group: cluster.x-k8s.io, kind: Cluster}
          - &class {group: cluster.x-k8s.io, kind: ClusterClass}
          - &resourceSet {group: addons.cluster.x-k8s.io, kind: ClusterResourceSet}
          - &extension {group: runtime.cluster.x-k8s.io, kind: ExtensionConfig}
      forbid:
        - *cluster
        - *class
        - *resourceSet
        - *extension
        - &deployment {group: cluster.x-k8s.io, kind: MachineDeployment}
        - &pool {group: cluster.x-k8s.io, kind: MachinePool}
        - &check {group: cluster.x-k8s.io, kind: MachineHealthCheck}
        - &set {group: cluster.x-k8s.io, kind: MachineSet}
        - &machine {group: cluster.x-k8s.io, kind: Machine}
        - &plane {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane}
        - &planeTemplate {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlaneTemplate}
        - &config {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig}
        - &configTemplate {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate}
        - &binding {group: addons.cluster.x-k8s.io, kind: ClusterResourceSetBinding}

    # A Cluster.
    - match: {kinds: [*deployment, *pool, *check, *plane]}
      forbid:
        [*class, *resourceSet, *extension, *deployment, *pool, *check, *set, *machine, *plane, *planeTemplate,
         *config, *configTemplate, *binding]

    # A MachineDeployment; or, where it stands alone, its Cluster.
    - match: {kinds: [*set]}
      forbid:
        [{<<: *cluster, as: controller}, *class, *resourceSet, *extension, *pool, *check, *set, *machine, *plane,
         *planeTemplate, *config, *configTemplate, *binding]

    # A MachineSet, a MachinePool or a control plane; or, where it stands alone, its Cluster.
    - match: {kinds: [*machine]}
      forbid:
        [{<<: *cluster, as: controller}, *class, *resourceSet, *extension, *deployment, *check, *machine,
         *planeTemplate, *config, *configTemplate, *binding]

    # A Machine, or a MachinePool and its Cluster. Whatever made it owns it until its Machine exists.
    - match: {kinds: [*config]}
      forbid:
        [{<<: *cluster, as: controller}, *class, *resourceSet, *extension, *deployment, *check,
         {<<: *set, as: controller}, {<<: *plane, as: controller}, *planeTemplate, *config, *configTemplate, *binding]

    # A Cluster or a ClusterClass.
    - match: {kinds: [*configTemplate]}
      forbid:
        [*resourceSet, *extension, *deployment, *pool, *check, *set, *machine, *plane, *planeTemplate, *config,
         *configTemplate, *binding]

    # A ClusterClass.
    - match: {kinds: [*planeTemplate]}
      forbid:
        [*cluster, *resourceSet, *extension, *deployment, *pool, *check, *set, *machine, *plane, *planeTemplate,
         *config, *configTemplate, *binding]

    # ClusterResourceSets.
    - match: {kinds: [*binding]}
      forbid:
        [*cluster, *class, *extension, *deployment, *pool, *check, *set, *machine, *plane, *planeTemplate, *config,
         *configTemplate, *binding]
