{{- /*
The server makes the backstop, so that no uninstall, prune or replace of this chart's objects can take it away.

Where an earlier release has made it, Helm would delete what this one leaves out, and so free all that is held. Those
objects are rendered once more, marked to be kept, and without the fields that the server fills in.
*/}}
{{- $name := include "ownerguard.name" . }}
{{- range $kind := list "ValidatingAdmissionPolicy" "ValidatingAdmissionPolicyBinding" }}
{{- range $suffix := list "" "-warn" "-labelled" "-warn-labelled" }}
{{- $stored := lookup "admissionregistration.k8s.io/v1" $kind "" (print $name $suffix) }}
{{- $marks := dig "metadata" "annotations" dict $stored }}
{{- $isOurs := eq (get $marks "meta.helm.sh/release-name") $.Release.Name }}
{{- if and $.Release.IsUpgrade $isOurs (not (hasKey $marks "helm.sh/resource-policy")) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}{{ $suffix }}
  labels: {app.kubernetes.io/name: ownerguard}
  annotations: {helm.sh/resource-policy: keep}
spec: {{- omit $stored.spec "validations" (hasSuffix "-labelled" $suffix | ternary "" "matchResources") | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
