{{- $selector := include "ownerguard.selector" . | fromYaml }}
{{- $mounted := include "ownerguard.mountedSecret" . -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ownerguard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  strategy:
    type: RollingUpdate
    {{- /* On the host's network a new pod may need the node of an old one. */}}
    rollingUpdate:
      maxSurge: {{ .Values.hostNetwork | ternary 0 1 }}
      maxUnavailable: {{ .Values.hostNetwork | ternary 1 0 }}
  template:
    metadata:
      labels: {{- merge (include "ownerguard.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "ownerguard.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
        {{- end }}
      containers:
        - {{- include "ownerguard.container" . | nindent 10 }}
          args:
            {{- include "ownerguard.args" . | nindent 12 }}
            - --revision={{ include "ownerguard.revision" . }}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/ownerguard/config, readOnly: true}
            {{- if $mounted }}
            - {name: tls, mountPath: /etc/ownerguard/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "ownerguard.name" . }}}
        {{- if $mounted }}
        - name: tls
          secret:
            secretName: {{ quote $mounted }}
            defaultMode: 288 # 0440
        {{- end }}
