{{/* Of every object. It fits a Service's name. */}}
{{- define "ownerguard.name" -}}
{{- $name := .Release.Name | replace "." "-" }}
{{- if not (and (contains "ownerguard" $name) (regexMatch "^[a-z]" $name)) }}
{{- $name = printf "ownerguard-%s" $name }}
{{- end }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "ownerguard.selector" -}}
app.kubernetes.io/name: ownerguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: webhook
{{- end }}

{{- define "ownerguard.labels" -}}
{{ include "ownerguard.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "ownerguard.clusterMetadata" -}}
name: {{ include "ownerguard.name" . }}
labels: {{- include "ownerguard.labels" . | nindent 2 }}
{{- end }}

{{- define "ownerguard.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "ownerguard.clusterMetadata" . }}
{{- end }}

{{/* The Secret that pods mount. Empty where they make their own certificates. */}}
{{- define "ownerguard.mountedSecret" -}}
{{- with .Values.certificates }}
{{- if and .certManager.enabled .existingSecret }}
{{- fail "certificates: choose either certManager.enabled or existingSecret" }}
{{- else if .certManager.enabled }}
{{- include "ownerguard.name" $ }}-issued
{{- else }}
{{- .existingSecret }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ownerguard.offSwitch" -}}
{{- $name := include "ownerguard.name" . -}}
kubectl patch mutatingwebhookconfiguration/{{ $name }} validatingwebhookconfiguration/{{ $name }} \
  --type=merge --field-manager=flux-client-side-apply \
  -p '{"metadata":{"annotations":{"ownerguard.dev/off":"true"}},"webhooks":null}'
{{- end }}
