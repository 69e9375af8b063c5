{{- $audit := .Values.audit | default dict }}
{{- if $audit.enabled }}
{{- /* A CronJob's name has at most 52 characters. */}}
{{- $name := printf "%s-audit" (include "ownerguard.name" . | trunc 46 | trimSuffix "-") }}
{{- $labels := set (include "ownerguard.labels" . | fromYaml) "app.kubernetes.io/component" "audit" }}
{{- $clusterMetadata := dict "name" $name "labels" $labels | toJson }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels | toJson -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{ $metadata }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{ $clusterMetadata }}
rules:
  {{- include "ownerguard.readRules" . | nindent 2 }}
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    resourceNames: [ownerguard-audit]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{ $clusterMetadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{ $metadata }}
spec:
  schedule: {{ $audit.schedule | default "17 * * * *" | quote }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        metadata:
          labels: {{- merge (deepCopy $labels) .Values.podLabels | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          {{- set (include "ownerguard.pod" . | fromYaml) "serviceAccountName" $name | toYaml | nindent 10 }}
          restartPolicy: Never
          containers:
            - {{- include "ownerguard.container" . | nindent 14 }}
              args: [audit, --publish, --config=/etc/ownerguard/config/settings.yaml, --policies=/etc/ownerguard/config]
              volumeMounts:
                - {name: config, mountPath: /etc/ownerguard/config, readOnly: true}
          volumes:
            - name: config
              configMap: {name: {{ include "ownerguard.name" . }}}
{{- end }}
