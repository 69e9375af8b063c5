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
  {{- include "ownerguard.readRules" . | nindent 2 }}
  - apiGroups: [ownerguard.dev]
    resources: [ownerpolicies/status, statuspolicies/status, exceptions/status]
    verbs: [patch]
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
    resourceNames:
      {{- range list "" "-labelled" "-warn" "-warn-labelled" "-label" "-label-warn" }}
      - {{ $name }}{{ . }}
      {{- end }}
    verbs: [get, create, patch]
  {{- if (include "ownerguard.trash" . | fromYaml).enabled }}
  # The admission policy {{ $name }}-volumes bounds this.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, patch]}
  - {apiGroups: [""], resources: [namespaces, persistentvolumeclaims], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [ownerguard-trash]
    verbs: [get, list]
  {{- end }}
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
