{{- /*
The API server's own refusal to delete a protected object. The server fills in each policy's `validations`, and the
`matchResources` of its second binding: Helm fails an upgrade on a field that it shares with another manager.
*/}}
{{- range $suffix, $action := dict "" "Deny" "-warn" "Warn" }}
{{- $name := print (include "ownerguard.name" $) $suffix }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "ownerguard.labels" $ | nindent 4 }}
spec:
  failurePolicy: Ignore
  # With the defaults spelt out, as this is one field to server-side apply.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {operations: [DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: "*"}
  # A policy with neither validations nor annotations is invalid. This annotation is never written.
  auditAnnotations:
    - {key: unused, valueExpression: "null"}
{{- range list "-labelled" "" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}{{ . }}
  labels: {{- include "ownerguard.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [{{ $action }}]
  {{- if . }}
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions: [{key: ownerguard.dev/protect, operator: Exists}]
  {{- end }}
{{- end }}
{{- end }}
