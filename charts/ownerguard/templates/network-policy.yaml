{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "ownerguard.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $name := list "webhook" "metrics" }}
    - ports:
        - {protocol: TCP, port: {{ get $.Values.ports $name }}}
      {{- with get $.Values.networkPolicy (print $name "From") }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
