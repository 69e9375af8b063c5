# What real operators do to a status on purpose, each beside the fault that it resembles. The shape tells them apart.
apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: an embedded object is made again, and starts at its first generation
    subresource: status
    oldObject: &wrapper
      <<: &database {apiVersion: example.com/v1, kind: Database, metadata: {name: stock, generation: 2}}
      status:
        remote:
          metadata: &remote {name: queue, uid: uid-queue, generation: 2, resourceVersion: "50"}
          status: &second {conditions: [&current {type: Synced, status: "True", observedGeneration: 2, lastTransitionTime: "2026-03-02T08:00:00Z"}]}
    object:
      <<: *database
      status:
        remote:
          metadata: {name: queue, uid: uid-queue-again, generation: 1, resourceVersion: "60"}
          status: &first {conditions: [{<<: *current, observedGeneration: 1}]}
    expect: {findings: []}

  - name: an older copy of the same embedded object comes back
    subresource: status
    oldObject: *wrapper
    object: {<<: *database, status: {remote: {metadata: {<<: *remote, generation: 1, resourceVersion: "40"}, status: *first}}}
    expect: {findings: [{rule: status-generation-rewound, mode: warn}]}

  - name: a member cluster's status, which nothing identifies, starts again
    subresource: status
    oldObject: {<<: *database, status: {members: [{clusterName: north, status: *second}]}}
    object: {<<: *database, status: {members: [{clusterName: north, status: *first}]}}
    expect: {findings: []}

  - name: the object's own condition goes back to an earlier generation
    subresource: status
    oldObject: &own {<<: *database, status: *second}
    object: {<<: *database, status: *first}
    expect: {findings: [{rule: status-generation-rewound, mode: deny}]}

  - name: one type is listed for each reason
    subresource: status
    oldObject: &warned {<<: *database, status: {conditions: [&disk {type: Degraded, status: "True", reason: Disk}]}}
    object: {<<: *database, status: {conditions: [*disk, {<<: *disk, reason: Quorum}]}}
    expect: {findings: []}

  - name: one type is listed for each message, in a kind with no status subresource
    oldObject: &note {apiVersion: example.com/v1, kind: Note, metadata: {name: sync}}
    object: {<<: *note, status: {conditions: [{type: Orphaned, message: Secret keys}, {type: Orphaned, message: Secret login}]}}
    expect: {findings: []}

  - name: one reason is appended again with a later time
    subresource: status
    oldObject: *warned
    object: {<<: *database, status: {conditions: [*disk, {<<: *disk, lastTransitionTime: "2026-03-02T08:00:00Z"}]}}
    expect: {findings: [{rule: status-condition-duplicate, mode: warn}]}

  - name: Ready turns from a mirror of one fault into a mirror of an older one
    subresource: status
    oldObject: &two-faults
      <<: *database
      status:
        conditions:
          - &network {type: Network, status: "False", reason: Down, message: no route, lastTransitionTime: "2026-03-02T09:00:00Z"}
          - &backup {type: Backup, status: "False", reason: Late, message: no bucket, lastTransitionTime: "2026-03-02T08:00:00Z"}
          - {<<: *network, type: Ready}
    object: {<<: *database, status: {conditions: [*backup, {<<: *backup, type: Ready}]}}
    expect: {findings: []}

  - name: Ready goes back to a sibling's time, but with a message of its own
    subresource: status
    oldObject: *two-faults
    object: {<<: *database, status: {conditions: [*backup, {<<: *backup, type: Ready, message: starting}]}}
    expect: {findings: [{rule: status-condition-rewound, mode: warn}]}

  - name: a stale copy takes a mirror back together with its source
    subresource: status
    oldObject: *two-faults
    object:
      <<: *database
      status: {conditions: [&earlier {<<: *network, message: no address, lastTransitionTime: "2026-03-02T07:00:00Z"}, *backup, {<<: *earlier, type: Ready}]}
    expect: {findings: [{rule: status-condition-rewound, mode: warn}]}

  - name: a passing condition goes, and a heartbeat moves
    subresource: status
    oldObject: {<<: *database, status: {conditions: [{<<: *current, lastHeartbeatTime: "2026-03-02T08:00:00Z"}, *disk]}}
    object: {<<: *database, status: {conditions: [{<<: *current, lastHeartbeatTime: "2026-03-02T08:01:00Z"}]}}
    expect: {findings: []}

  - name: of two entries that differ only in their resource, the newer one goes
    subresource: status
    oldObject: {<<: *database, status: {bindings: [{name: main, resource: readers, <<: *second}, &writers {name: main, resource: writers, <<: *first}]}}
    object: {<<: *database, status: {bindings: [*writers]}}
    expect: {findings: []}

  - name: a restore tool puts a saved status over a newer one
    subresource: status
    settings: {restoreUsers: [velero]}
    user: {name: velero}
    oldObject: *own
    object: {<<: *database, status: *first}
    expect: {findings: []}
