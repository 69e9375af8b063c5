{{- /* Templates, as Helm never upgrades crds/. It would refuse ones that another release or kubectl has made. */}}
{{- if dig "install" true (.Values.crds | default dict) }}
{{- $release := dict "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace }}
{{- range .Files.Get "definitions.yaml" | splitList "\n---\n" }}
{{- $definition := fromYaml . }}
{{- $stored := lookup $definition.apiVersion $definition.kind "" $definition.metadata.name }}
{{- $madeBy := pick (dig "metadata" "annotations" dict $stored) "meta.helm.sh/release-name" "meta.helm.sh/release-namespace" }}
{{- if or (not $stored) (deepEqual $madeBy $release) }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
{{- end }}
