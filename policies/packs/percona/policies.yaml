# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: percona-status}
spec:
  description: A PerconaServerMySQL status loses no update and does not contradict itself.
  mode: warn
  rules:
    # The kind has no observedGeneration, so a time that goes back is the only trace of an old copy.
    - match:
        kinds: &kinds [{group: ps.percona.com, kind: PerconaServerMySQL}]
      raise: {status-condition-rewound: deny}

    # Release 1.2 removes this condition on purpose in one case.
    - match: {kinds: *kinds}
      keepConditions: {types: [InnoDBClusterBootstrapped]}
      warnOnly: true

    # This is the operator's normal error path, and refusing it would hide the error.
    - match:
        kinds: *kinds
        when: [&ready {path: "status.conditions[type=Ready].status", default: "", equals: "True"}]
      require: [&no-error {path: "status.conditions[type=Error].status", notEquals: "True"}]
      warnOnly: true
      message: Ready is True too, and Kubernetes stores both. Trust the Error condition

    - match: {kinds: *kinds, when: [*ready]}
      require: [{path: "status.conditions[type=Initializing].status", notEquals: "True"}]
      message: Ready is True too, and Kubernetes stores both. Set only one of them

    - match:
        kinds: *kinds
        when: [{path: status.state, equals: ready}]
      require: [*no-error, *ready, {path: status.mysql.state, default: "", equals: ready}]
      message: &state The state is {status.state}, and Kubernetes stores both. Derive them from one read

    - match:
        kinds: *kinds
        when: [{path: status.state, equals: initializing}]
      require: [{path: "status.conditions[type=Ready].status", notEquals: "True"}]
      message: *state

    - match:
        kinds: *kinds
        when: [{path: status.state, equals: error}]
      require: [{path: "status.conditions[type=Error].status", default: "", equals: "True"}]
      message: *state

    # The operator omits zeros.
    - match:
        kinds: *kinds
        when: [{path: status.mysql.state, equals: ready}]
      require: [{path: status.mysql.ready, default: 0, equals: {path: status.mysql.size, default: 0}}]
      message: &count Its state is ready, and Kubernetes stores both. Report ready only at full size

    - match:
        kinds: *kinds
        when: [{path: status.haproxy.state, equals: ready}]
      require: [{path: status.haproxy.ready, default: 0, equals: {path: status.haproxy.size, default: 0}}]
      message: *count

    - match:
        kinds: *kinds
        when: [{path: status.router.state, equals: ready}]
      require: [{path: status.router.ready, default: 0, equals: {path: status.router.size, default: 0}}]
      message: *count

    - match:
        kinds: *kinds
        when: [{path: status.orchestrator.state, equals: ready}]
      require: [{path: status.orchestrator.ready, default: 0, equals: {path: status.orchestrator.size, default: 0}}]
      message: *count
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: percona-mysql-volumes}
spec:
  description: With a finalizer on a PerconaServerMySQL, the operator deletes its volumes and its users.
  notice: true
  rules:
    # Older releases call the component mysql.
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {app.kubernetes.io/part-of: percona-server}
          matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [database, mysql]}]
      belongsTo:
        <<: &cluster {group: ps.percona.com, kind: PerconaServerMySQL}
        label: app.kubernetes.io/instance
        deletedWith: [&finalizer {path: "metadata.finalizers[*]", for: some, equals: percona.com/delete-mysql-pvc}]

    # Secrets go by name, whatever their labels.
    - match: &secrets {kinds: [{group: "", kind: Secret}]}
      belongsTo:
        <<: *cluster
        namedAs: ["{spec.secretsName}", "internal-{metadata.name}"]
        deletedWith: [*finalizer]

    - match: *secrets
      belongsTo:
        <<: *cluster
        namedAs: ["{metadata.name}-secrets"]
        deletedWith: [*finalizer, {path: spec.secretsName, default: "", equals: ""}]
