apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a member's object starts again at its first generation
    <<: &restarted
      subresource: status
      oldObject:
        <<: &template {apiVersion: example.com/v1, kind: Database, metadata: {name: stock, generation: 2}}
        status: {conditions: [&synced {type: Synced, status: "True", observedGeneration: 2, lastTransitionTime: "2026-03-02T08:00:00Z"}]}
      object: {<<: *template, status: {conditions: [{<<: *synced, observedGeneration: 1}]}}
    user: &karmada {name: "system:karmada:karmada-controller-manager"}
    expect: {findings: []}

  - name: the same write from another controller
    <<: *restarted
    expect: {findings: [{rule: status-generation-rewound, mode: deny}]}

  - name: a second member reports the same condition
    <<: *restarted
    user: *karmada
    object: {<<: *template, status: {conditions: [*synced, *synced]}}
    expect: {findings: []}

  - name: a member with an older condition takes the place of another
    <<: *restarted
    user: *karmada
    object: {<<: *template, status: {conditions: [{<<: *synced, status: "False", lastTransitionTime: "2026-03-01T08:00:00Z"}]}}
    expect: {findings: []}
