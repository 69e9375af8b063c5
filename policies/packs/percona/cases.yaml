apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: the status says Ready and Error at once
    subresource: status
    oldObject: &mysql {apiVersion: ps.percona.com/v1, kind: PerconaServerMySQL, metadata: {name: mysql}}
    object:
      <<: *mysql
      status:
        state: error
        conditions: [&ready {type: Ready, status: "True", lastTransitionTime: "2026-01-01T10:05:00Z"}, {<<: *ready, type: Error}]
    expect: {findings: [{rule: percona-status, mode: warn}]}

  - name: a healthy status passes
    subresource: status
    oldObject: *mysql
    object: &healthy
      <<: *mysql
      status: &status
        state: ready
        mysql: {state: ready, size: 3, ready: 3}
        conditions: [*ready, {<<: *ready, type: InnoDBClusterBootstrapped}]
    expect: {findings: []}

  - name: an old status under a fresh version is refused
    subresource: status
    oldObject: *healthy
    object: {<<: *mysql, status: {conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T10:00:00Z"}]}}
    expect:
      findings:
        - {rule: status-condition-rewound, mode: deny}
        - {rule: percona-status, mode: warn, message: InnoDBClusterBootstrapped}

  - name: a component is ready below its size
    subresource: status
    oldObject: *healthy
    object: {<<: *mysql, status: {<<: *status, haproxy: {state: ready, size: 2}}}
    expect: {findings: [{rule: percona-status, mode: warn, message: status.haproxy.ready}]}
