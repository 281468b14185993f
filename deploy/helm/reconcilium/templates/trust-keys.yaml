{{- with .Values.trustKeys }}
# The keys are public. They are in a Secret because the host, and many plugins, may write ConfigMaps here.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-trust-keys
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "reconcilium.labels" $ | nindent 4 }}
data:
  {{- range $index, $key := . }}
  {{ $index }}.pub: {{ b64enc $key | quote }}
  {{- end }}
{{- end }}
