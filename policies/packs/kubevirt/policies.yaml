# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: kubevirt-status}
spec:
  description: KubeVirt copies Ready from a Pod to its instance and on to the machine, with the Pod's time.
  rules:
    - match:
        kinds: [{group: kubevirt.io, kind: VirtualMachineInstance}, {group: kubevirt.io, kind: VirtualMachine}]
      lower: {status-condition-rewound: "off"}
