{{/* What the server's pods and the test's have in common. */}}
{{- define "ownerguard.pod" -}}
serviceAccountName: {{ include "ownerguard.name" . }}
automountServiceAccountToken: true
enableServiceLinks: false
{{- $context := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- $isOpenShift := or .Values.openShift (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- if and (include "ownerguard.mountedSecret" .) (not $isOpenShift) }}
{{- /* A mounted key belongs to root, so we can only read it as a member of its group. */}}
{{- $_ := set $context "fsGroup" 65532 }}
{{- end }}
securityContext: {{- mergeOverwrite $context .Values.podSecurityContext | toYaml | nindent 2 }}
nodeSelector: {{- mergeOverwrite (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 2 }}
{{- range $key := list "imagePullSecrets" "tolerations" "priorityClassName" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ownerguard.container" -}}
name: ownerguard
image: {{ include "ownerguard.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- $context := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true }}
{{- $_ := set $context "capabilities" (dict "drop" (list "ALL")) }}
securityContext: {{- mergeOverwrite $context .Values.securityContext | toYaml | nindent 2 }}
{{- end }}
