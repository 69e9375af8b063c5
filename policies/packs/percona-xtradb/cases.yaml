apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a cluster is ready again after an error
    subresource: status
    oldObject: &stored
      <<: &cluster {apiVersion: pxc.percona.com/v1, kind: PerconaXtraDBCluster, metadata: {name: ledger, generation: 2}}
      status:
        observedGeneration: 2
        conditions:
          - &ready {type: ready, status: "True", lastTransitionTime: "2026-03-02T08:00:00Z"}
          - &error {type: error, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}
    object:
      <<: *cluster
      status: {observedGeneration: 2, conditions: [*ready, *error, {<<: *ready, lastTransitionTime: "2026-03-02T09:05:00Z"}]}
    expect: {findings: []}

  - name: the status of an earlier generation comes back
    subresource: status
    oldObject: *stored
    object: {<<: *cluster, status: {observedGeneration: 1, conditions: [*ready]}}
    expect: {findings: [{rule: status-generation-rewound, mode: deny}]}
