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
{{- $dashboard := .Values.dashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "ownerguard.name" . }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  {{- $labels := $dashboard.labels | default (dict "grafana_dashboard" "1") }}
  labels: {{- merge (include "ownerguard.labels" . | fromYaml) $labels | toYaml | nindent 4 }}
data:
  ownerguard.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
