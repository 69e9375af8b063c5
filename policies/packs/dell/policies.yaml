# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: dell-csm-status}
spec:
  description: A ContainerStorageModule's pod counts add up.
  mode: warn
  rules:
    # The counts are strings. More than desired can be honest during a rollout.
    - match:
        kinds: &kinds [{group: storage.dell.com, kind: ContainerStorageModule}]
      require: [&nodes {path: status.nodeStatus.available, atMost: {path: status.nodeStatus.desired}}]
      warnOnly: true
      message: >-
        {status.nodeStatus.available} node pods available of {status.nodeStatus.desired} desired;
        Kubernetes stores it as it is. Outside a rollout, the operator has miscounted

    - match: {kinds: *kinds}
      require: [&controllers {path: status.controllerStatus.available, atMost: {path: status.controllerStatus.desired}}]
      warnOnly: true
      message: >-
        {status.controllerStatus.available} controller pods available of {status.controllerStatus.desired} desired;
        Kubernetes stores it as it is. Outside a rollout, the operator has miscounted

    # Two bounds in place of `equals`, which would compare counts that are no numbers as text.
    - match:
        kinds: *kinds
        when: [{path: status.state, equals: Succeeded}]
      require:
        - {path: status.nodeStatus.available, atLeast: {path: status.nodeStatus.desired}}
        - {path: status.controllerStatus.available, atLeast: {path: status.controllerStatus.desired}}
        - *nodes
        - *controllers
      message: The state is Succeeded, and Kubernetes stores both. Check the driver's pods
