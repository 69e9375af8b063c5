{{- if .Values.flowSchema.enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {{- include "ownerguard.clusterMetadata" . | nindent 2 }}
spec:
  priorityLevelConfiguration:
    name: {{ quote .Values.flowSchema.priorityLevel }}
  matchingPrecedence: {{ .Values.flowSchema.matchingPrecedence }}
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "ownerguard.name" . }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: [get], nonResourceURLs: ["*"]}
{{- end }}
