# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: karmada-status}
spec:
  description: Karmada copies its members' conditions into the status of a template of any kind.
  rules:
    # The copies keep their members' generations and times, and each member adds its own copy of a type.
    - match:
        kinds: [{group: "*", kind: "*"}]
        users: ["system:karmada:karmada-controller-manager"]
      lower: {status-generation-rewound: "off", status-condition-rewound: "off", status-condition-duplicate: "off"}
