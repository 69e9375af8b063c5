{{/* What the server and the audit both need. */}}
{{- define "ownerguard.readRules" -}}
# Not `get`, which on * would also grant nodes/proxy.
- apiGroups: {{ toJson .Values.rbac.listApiGroups }}
  resources: ["*"]
  verbs: [list]
{{- range .Values.rbac.getResources }}
{{- $parts := splitList "." . }}
{{- $group := rest $parts | join "." }}
{{- if or (has "*" $.Values.rbac.listApiGroups) (has $group $.Values.rbac.listApiGroups) }}
- {apiGroups: [{{ quote $group }}], resources: [{{ first $parts | quote }}], verbs: [get]}
{{- end }}
{{- end }}
{{- if not (has "*" .Values.rbac.listApiGroups) }}
# Without these, protection could not see what a delete or a scale-down takes.
- {apiGroups: [""], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [get, list]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list]}
{{- end }}
# To tell aggregated APIs, whose lists may hide objects, from the rest.
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [list]
- apiGroups: [ownerguard.dev]
  resources: [ownerpolicies, statuspolicies, exceptions]
  verbs: [list]
{{- end }}
