apiVersion: v1
kind: ConfigMap
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
data: {{- include "ownerguard.files" . | nindent 2 }}
