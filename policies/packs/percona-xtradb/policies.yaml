# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: StatusPolicy
metadata: {name: percona-xtradb-status}
spec:
  description: Percona XtraDB keeps a history of its last 20 states as its conditions.
  rules:
    - match:
        kinds: [{group: pxc.percona.com, kind: PerconaXtraDBCluster}]
      lower: {status-condition-duplicate: "off"}
