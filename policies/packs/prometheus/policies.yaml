# yaml-language-server: $schema=../../../schemas/policy.schema.json
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: prometheus-owners}
spec:
  description: A Prometheus or Alertmanager volume is owned only through its StatefulSet's retention policy.
  notice: true
  rules:
    - match: &prometheus
        kinds: &claims [{group: "", kind: PersistentVolumeClaim}]
        selector:
          matchExpressions:
            - {key: operator.prometheus.io/name, operator: Exists}
            - {key: app.kubernetes.io/name, operator: NotIn, values: [prometheus-agent]}
      onlyOwners: &retention [{group: apps, kind: StatefulSet}, {group: "", kind: Pod}]
      message: &advice Kubernetes would delete it with that owner. Use spec.persistentVolumeClaimRetentionPolicy instead

    - match: *prometheus
      belongsTo: {group: monitoring.coreos.com, kind: Prometheus, label: operator.prometheus.io/name}

    - match: &alertmanager
        kinds: *claims
        selector:
          matchExpressions: [{key: alertmanager, operator: Exists}, {key: app.kubernetes.io/instance, operator: Exists}]
      onlyOwners: *retention
      message: *advice

    - match: *alertmanager
      belongsTo: {group: monitoring.coreos.com, kind: Alertmanager, label: alertmanager}
