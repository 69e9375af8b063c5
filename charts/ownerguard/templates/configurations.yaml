{{- /* The server fills in `webhooks`. Helm fails an upgrade on a field that it shares with another manager. */}}
{{- range list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}WebhookConfiguration
metadata:
  {{- include "ownerguard.clusterMetadata" $ | nindent 2 }}
  annotations:
    ownerguard.dev/revision: {{ include "ownerguard.revision" $ | quote }}
{{- end }}
