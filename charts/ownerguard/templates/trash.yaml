{{- $trash := include "ownerguard.trash" . | fromYaml }}
{{- if $trash.enabled }}
{{- $name := include "ownerguard.name" . }}
{{- /* The commands find the gate by its name, so a cluster has one. Helm would refuse another release's. */}}
{{- $stored := lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" "ownerguard-trash" }}
{{- if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" .Release.Name $stored) .Release.Name }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ownerguard-trash
  labels: {{- include "ownerguard.labels" . | nindent 4 }}
spec: {{- .Files.Get "gate.yaml" | fromYaml | toYaml | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ownerguard-trash
  labels: {{- include "ownerguard.labels" . | nindent 4 }}
  annotations:
    ownerguard.dev/keep-for: {{ quote $trash.keepFor }}
    ownerguard.dev/max-keep-for: {{ quote $trash.maxKeepFor }}
spec: {policyName: ownerguard-trash, validationActions: [Deny]}
{{- end }}
---
{{- /* RBAC cannot limit a patch to some fields. This leaves the server's account the trash's steps, and no others. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}-volumes
  labels: {{- include "ownerguard.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [persistentvolumes], scope: "*"}
  matchConditions:
    - name: is-ownerguard
      expression: {{ printf "request.?userInfo.?username.orValue('') == 'system:serviceaccount:%s:%s'" .Release.Namespace $name | quote }}
  variables:
    - {name: before, expression: dyn(oldObject.spec)}
    - {name: after, expression: dyn(object.spec)}
    - {name: labelsBefore, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: labels, expression: "object.metadata.?labels.orValue({})"}
    - {name: annotationsBefore, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: annotations, expression: "object.metadata.?annotations.orValue({})"}
    - {name: ownAnnotations, expression: "['ownerguard.dev/trash-record', 'ownerguard.dev/let-go']"}
  validations:
    - reason: Forbidden
      message: ownerguard may change nothing in a volume's spec but its reclaim policy
      expression: >-
        size(variables.before) == size(variables.after) &&
        variables.after.all(key, key == 'persistentVolumeReclaimPolicy' ||
          key in variables.before && variables.before[key] == variables.after[key])
    - reason: Forbidden
      message: ownerguard may change nothing in a volume's metadata but the trash's label and annotations
      expression: >-
        object.metadata.?finalizers == oldObject.metadata.?finalizers &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        [variables.labels, variables.labelsBefore].all(labels, labels.all(key,
          key == 'ownerguard.dev/trashed' || variables.labels[?key] == variables.labelsBefore[?key])) &&
        variables.annotations.all(key,
          key in variables.ownAnnotations || variables.annotations[?key] == variables.annotationsBefore[?key]) &&
        variables.annotationsBefore.all(key,
          key in variables.ownAnnotations || key in variables.annotations || key == 'pv.kubernetes.io/bound-by-controller')
    - reason: Forbidden
      message: ownerguard may not touch a volume that someone else has made Retain
      expression: >-
        variables.before.persistentVolumeReclaimPolicy != 'Retain' || 'ownerguard.dev/trashed' in variables.labelsBefore
    - reason: Forbidden
      message: ownerguard may set Retain only to put a volume into the trash, and lift it only from one that is released
      expression: >-
        variables.before.persistentVolumeReclaimPolicy == variables.after.persistentVolumeReclaimPolicy ||
        (variables.after.persistentVolumeReclaimPolicy == 'Retain' ? 'ownerguard.dev/trashed' in variables.labels :
          variables.before.persistentVolumeReclaimPolicy == 'Retain' &&
          oldObject.?status.?phase.orValue('') in ['Released', 'Failed'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-volumes
  labels: {{- include "ownerguard.labels" . | nindent 4 }}
spec: {policyName: {{ $name }}-volumes, validationActions: [Deny]}
{{- end }}
