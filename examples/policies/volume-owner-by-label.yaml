# yaml-language-server: $schema=../../schemas/policy.schema.json
# Makes any operator's volumes belong to their custom resource. Put in your operator's labels, group and kind.
# Deleting the resource then deletes its data, so the second policy gives volumes a way out: the retain label.
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: volume-owner-by-label}
spec:
  description: A volume is controlled by the Database that its instance label names.
  repair: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {app.kubernetes.io/managed-by: database-operator}
          matchExpressions:
            - {key: app.kubernetes.io/instance, operator: Exists}
            - {key: example.com/retain, operator: NotIn, values: ["true"]}
      required:
        group: example.com
        kind: Database
        name: '{metadata.labels["app.kubernetes.io/instance"]}'
---
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: volume-retained-by-label}
spec:
  description: A volume with the retain label outlives its Database.
  mode: deny
  repair: true
  rules:
    - match:
        kinds: [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchLabels: {example.com/retain: "true"}
      forbid: [{group: example.com, kind: Database}]
