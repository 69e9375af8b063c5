{{- $name := include "ownerguard.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "ownerguard.clusterMetadata" . | nindent 2 }}
rules:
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
  # To tell aggregated APIs, whose lists may hide objects, from the rest.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [{{ $name }}, {{ $name }}-warn]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "ownerguard.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- if not (include "ownerguard.mountedSecret" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-certs]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
