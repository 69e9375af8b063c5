apiVersion: v1
kind: Service
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
spec:
  selector: {{- include "ownerguard.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook, appProtocol: https}
    - {name: metrics, port: {{ .Values.ports.metrics }}, targetPort: metrics, appProtocol: http}
