# yaml-language-server: $schema=../../schemas/policy.schema.json
# An operator adopts a Secret that a user made, which is then deleted with the custom resource.
# Label your own Secrets, and this keeps the operator's reference off them.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: user-provided-secret}
spec:
  description: A Secret that a user provides is never owned by the BareMetalHost that uses it.
  mode: deny
  repair: true
  rules:
    - match:
        kinds: [{group: "", kind: Secret}]
        selector:
          matchLabels: {example.com/user-provided: "true"}
      forbid: [{group: metal3.io, kind: BareMetalHost}]
