# Every key of the policy format, for comparing the schema with the loader.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: owners, labels: {a: b}, annotations: {a: b}}
spec:
  description: Text.
  mode: deny
  notice: false
  repair: false
  exempt: {users: [a*], groups: [b]}
  rules:
    - match:
        kinds: [{group: "", kind: ConfigMap, resource: configmaps}]
        namespaces: [prod-*]
        users: [c*]
        selector:
          matchLabels: {a.io/b: c}
          matchExpressions: [{key: d, operator: In, values: [e]}, {key: f, operator: Exists}]
        when: [{path: data.a, exists: true}]
      forbid: [{group: a.io, kind: A, as: controller, replaceWith: {group: a.io, kind: B, name: "{metadata.name}"}}]
      message: Text.
      warnOnly: true
    - {match: {kinds: [{group: a.io, kind: C}]}, onlyControllers: [{group: a.io, kind: A}]}
    - {match: {kinds: [{group: a.io, kind: C}]}, required: {group: a.io, kind: A, name: a, controller: false}}
    - {match: {kinds: [{group: a.io, kind: C}]}, onlyOwners: [{group: a.io, kind: "*"}]}
    - {match: {kinds: [{group: a.io, kind: C}]}, belongsTo: {group: a.io, kind: A, label: a, deletedWith: [{path: a, exists: true}]}}
    - {match: {kinds: [{group: a.io, kind: C}]}, belongsTo: {group: a.io, kind: A, name: a, keptWith: true}}
    - {match: {kinds: [{group: a.io, kind: C}]}, belongsTo: {group: a.io, kind: A, namedAs: [a], exceptWithCrd: true}}
    - {match: {kinds: [{group: a.io, kind: C}]}, keptOnPrune: true}
    - {match: {kinds: [{group: a.io, kind: C}]}, supersedes: {group: a.io, kind: A, name: a, over: {group: a.io, kind: B}}}
    - {match: {kinds: [{group: a.io, kind: C}]}, allowHandover: {from: {group: a.io, kind: A}, to: {group: a.io, kind: B}}}
    - match: {kinds: [{group: a.io, kind: C}]}
      guardDelete: {group: a.io, kind: A, labels: {a: b}, selector: {matchLabels: {c: d}}, ownedBy: {group: a.io, kind: B}}
    - {match: {kinds: [{group: a.io, kind: C}]}, raise: {no-controller: deny}}
    - {match: {kinds: [{group: a.io, kind: C}], namespaceSelector: {matchLabels: {a: b}}}, protect: {exceptBy: {users: [a], groups: [b]}}}
    - {match: {kinds: [{group: a.io, kind: "*"}]}, lower: {owner-cycle: audit}}
---
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: statuses}
spec:
  rules:
    - match: {kinds: [{group: a.io, kind: C}]}
      require:
        - {path: "status.a[*]", for: some, default: {path: spec.a, default: 1}, equals: {path: spec.b}}
        - {path: status.a, old: true, notEquals: {old: status.b}}
        - {path: status.a, contains: [b]}
        - {path: status.a, in: [b]}
        - {path: status.a, notIn: [{path: spec.a}]}
        - {path: status.a, lessThan: 1}
        - {path: status.a, atMost: "1"}
        - {path: status.a, atLeast: {path: spec.a, default: 0}}
        - {path: status.a, greaterThan: 1.5}
    - match: {kinds: [{group: a.io, kind: C}]}
      related: {group: a.io, kind: A, name: a, require: [{path: status.a, equals: b}]}
    - {match: {kinds: [{group: a.io, kind: C}]}, transitions: {path: status.phase, allowed: {A: [B]}, terminal: [C]}}
    - {match: {kinds: [{group: a.io, kind: C}]}, keepConditions: {path: status.conditions, types: [A]}}
    - {match: {kinds: [{group: a.io, kind: C}]}, raise: {status-condition-rewound: deny}}
    - {match: {kinds: [{group: "*", kind: "*"}]}, lower: {status-condition-rewound: "off"}}
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata:
  name: as-kubectl-prints-it
  namespace: a
  generateName: a
  selfLink: a
  uid: a
  resourceVersion: "1"
  generation: 1
  creationTimestamp: "2026-01-01T10:00:00Z"
  deletionTimestamp: "2026-01-01T10:00:00Z"
  deletionGracePeriodSeconds: 0
  ownerReferences: []
  finalizers: []
  managedFields: []
spec: {rules: [{match: {kinds: [{group: a.io, kind: lowercase}]}, forbid: [{group: a.io, kind: lowercase}]}]}
status: {}
