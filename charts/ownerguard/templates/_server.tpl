{{/* The setting `trash`. The values of an older release, as --reuse-values brings them, have none. */}}
{{- define "ownerguard.trash" -}}
{{- $given := .Values.trash | default dict }}
{{- $observes := or .Values.observe (has "--observe" .Values.extraArgs) }}
enabled: {{ and (dig "enabled" true $given) (not $observes) }}
keepFor: {{ dig "keepFor" "72h" $given | quote }}
maxKeepFor: {{ dig "maxKeepFor" "720h" $given | quote }}
{{- end }}

{{/* The ConfigMap's data. Nothing passes through tpl: braces mean something in a policy. */}}
{{- define "ownerguard.files" -}}
{{- $exempt := dict "namespaces" (append .Values.exempt.namespaces "openshift-*" | uniq) }}
{{- $settings := dict "apiVersion" "ownerguard.dev/v1" "kind" "Settings" "observe" .Values.observe "exempt" $exempt }}
{{- /* The values of an older release, as --reuse-values brings them, have no rules. */}}
{{- $enforce := .Values.enforce | default dict }}
{{- $_ := set $settings "enforce" (dict "rules" (dig "rules" (list "protected") $enforce)) }}
{{- $_ := set $settings "trash" (include "ownerguard.trash" . | fromYaml) }}
{{- /* A settings file takes no empty list. */}}
{{- range $key, $value := pick .Values "modes" "repairs" "restoreUsers" "apiGroups" "guardedResources" }}
{{- if $value }}{{ $_ := set $settings $key $value }}{{ end }}
{{- end }}
{{- range $key, $value := pick .Values.exempt "users" "groups" }}
{{- if $value }}{{ $_ := set $exempt $key $value }}{{ end }}
{{- end }}
{{- range $key, $value := pick $enforce "namespaces" "namespaceSelector" }}
{{- if $value }}{{ $_ := set $settings.enforce $key $value }}{{ end }}
{{- end }}
{{- $files := dict "settings.yaml" (toYaml $settings) }}
{{- range $name, $policy := .Values.policies }}
{{- $_ := set $files (printf "policy-%s.yaml" $name) (kindIs "string" $policy | ternary $policy (toYaml $policy)) }}
{{- end }}
{{- with .Values.certificates.clientCa }}
{{- $_ := set $files "client-ca.crt" . }}
{{- end }}
{{- toYaml $files }}
{{- end }}

{{- define "ownerguard.args" -}}
{{- $name := include "ownerguard.name" . -}}
- serve
- --listen=:{{ .Values.ports.webhook }}
- --metrics-listen=:{{ .Values.ports.metrics }}
- --config=/etc/ownerguard/config/settings.yaml
- --policies=/etc/ownerguard/config
- --namespace={{ .Release.Namespace }}
- --configurations={{ $name }}
{{- if .Values.url }}
- {{ printf "--url=%s" .Values.url | quote }}
{{- else }}
- --service={{ .Release.Namespace }}/{{ $name }}:{{ .Values.service.port }}
{{- end }}
- --failure-policy={{ .Values.failurePolicy }}
- --timeout={{ .Values.timeoutSeconds }}
- --ca-overlap={{ .Values.certificates.caOverlap }}
{{- if include "ownerguard.mountedSecret" . }}
- --cert-dir=/etc/ownerguard/tls
{{- else }}
- --cert-secret={{ $name }}-certs
- --cert-lifetime={{ .Values.certificates.lifetime }}
{{- end }}
{{- if .Values.certificates.clientCa }}
- --client-ca=/etc/ownerguard/config/client-ca.crt
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "ownerguard.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/*
Covers all that decides what the webhooks look like. Only replicas of this revision write them, so old ones do not
fight new ones. A change also replaces the pods, so that `helm upgrade --wait` fails on a policy that does not load.
*/}}
{{- define "ownerguard.revision" -}}
{{- cat (include "ownerguard.image" .) (include "ownerguard.args" .) (include "ownerguard.files" .) | sha256sum | trunc 16 }}
{{- end }}
