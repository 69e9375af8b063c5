apiVersion: v1
kind: Pod
metadata:
  name: {{ include "ownerguard.name" . }}-self-check
  namespace: {{ quote .Release.Namespace }}
  {{- $labels := set (include "ownerguard.labels" . | fromYaml) "app.kubernetes.io/component" "self-check" }}
  labels: {{- merge $labels .Values.podLabels | toYaml | nindent 4 }}
  {{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
  annotations: {{- merge $hook .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  {{- include "ownerguard.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{- include "ownerguard.container" . | nindent 6 }}
      args: [self-check, --wait=15s]
