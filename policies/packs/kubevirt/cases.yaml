apiVersion: ownerguard.dev/v1
kind: Test
cases:
  - name: an instance takes over the Ready of a Pod that has been ready for a while
    oldObject:
      <<: &instance {apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {name: builder}}
      status: &waiting {conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-02T08:30:00Z"}]}
    object:
      <<: *instance
      status: &running {conditions: [&ready {type: Ready, status: "True", lastTransitionTime: "2026-03-02T08:00:00Z"}]}
    expect: {findings: []}

  - name: the machine takes it over from the instance
    subresource: status
    oldObject: {<<: &machine {<<: *instance, kind: VirtualMachine}, status: *waiting}
    object: {<<: *machine, status: *running}
    expect: {findings: []}

  - name: a machine's condition is appended again
    subresource: status
    oldObject: {<<: *machine, status: *running}
    object: {<<: *machine, status: {conditions: [*ready, *ready]}}
    expect: {findings: [{rule: status-condition-duplicate, mode: warn}]}
