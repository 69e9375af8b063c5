{{- $metadata := include "ownerguard.metadata" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- merge (fromYaml $metadata) (pick .Values.serviceMonitor "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "ownerguard.selector" . | nindent 6 }}
  endpoints:
    - {port: metrics, path: /metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- merge (fromYaml $metadata) (pick .Values.prometheusRule "labels") | toYaml | nindent 2 }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
