{{- /* Removing the backstop destroys what it holds, so this stops `helm uninstall` while there is any. */ -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "ownerguard.name" . }}-uninstall-check
  namespace: {{ quote .Release.Namespace }}
  {{- $labels := set (include "ownerguard.labels" . | fromYaml) "app.kubernetes.io/component" "uninstall-check" }}
  labels: {{- merge $labels .Values.podLabels | toYaml | nindent 4 }}
  {{- $hook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
  annotations: {{- merge $hook .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  {{- include "ownerguard.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{- include "ownerguard.container" . | nindent 6 }}
      args: [exposure, --held, --config=/etc/ownerguard/config/settings.yaml, --policies=/etc/ownerguard/config]
      volumeMounts:
        - {name: config, mountPath: /etc/ownerguard/config, readOnly: true}
  volumes:
    - name: config
      configMap: {name: {{ include "ownerguard.name" . }}}
