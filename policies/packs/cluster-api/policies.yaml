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
