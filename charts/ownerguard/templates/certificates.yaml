{{- $name := include "ownerguard.name" . }}
{{- $mounted := include "ownerguard.mountedSecret" . }}
{{- if not $mounted }}
{{- /* The server fills in `data`. */}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-certs
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ownerguard.labels" . | nindent 4 }}
type: Opaque
{{- else if .Values.certificates.certManager.enabled }}
{{- $issuer := .Values.certificates.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
spec:
  secretName: {{ $mounted }}
  commonName: ownerguard
  {{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
  {{- with .Values.url }}
  {{- $host = (urlParse .).hostname }}
  {{- end }}
  {{ regexMatch "^[0-9.]+$|:" $host | ternary "ipAddresses" "dnsNames" }}: [{{ quote $host }}]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  usages: [digital signature, server auth]
  issuerRef: {{- $issuer | default (dict "kind" "Issuer" "name" $name) | toYaml | nindent 4 }}
{{- if not $issuer }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
