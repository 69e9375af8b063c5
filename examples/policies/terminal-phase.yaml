# yaml-language-server: $schema=../../schemas/policy.schema.json
# A writer with an old copy puts an earlier phase over a terminal one, and finished work seems to run again.
# Kubelets are never judged, so for Pods this covers everyone else who writes their status.
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: terminal-phase}
spec:
  description: A Pod that has ended stays ended.
  mode: deny
  rules:
    - match:
        kinds: [{group: "", kind: Pod}]
      transitions:
        path: status.phase
        terminal: [Succeeded, Failed]
