{{- with .Values.trustKeys }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-trust-keys
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "reconcilium.labels" $ | nindent 4 }}
data:
  {{- range $index, $key := . }}
  {{ $index }}.pub: {{ quote $key }}
  {{- end }}
{{- end }}
