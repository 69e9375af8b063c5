apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: a counter was not reset between clusters
    subresource: status
    oldObject: &driver {apiVersion: storage.dell.com/v1, kind: ContainerStorageModule, metadata: {name: powerflex}}
    object: {<<: *driver, status: {state: Failed, nodeStatus: {available: "10", desired: "7"}}}
    expect: {findings: [{rule: dell-csm-status, mode: warn, message: 10 node pods available of 7 desired}]}

  - name: the counts are compared as integers
    subresource: status
    oldObject: *driver
    object: {<<: *driver, status: {state: Failed, nodeStatus: {available: "9", desired: "10"}}}
    expect: {findings: []}

  - name: Succeeded with a pod missing
    subresource: status
    oldObject: *driver
    object: {<<: *driver, status: {state: Succeeded, controllerStatus: {available: "1", desired: "2"}}}
    expect: {findings: [{rule: dell-csm-status, mode: warn, message: Succeeded}]}
