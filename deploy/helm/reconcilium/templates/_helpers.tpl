{{- define "reconcilium.selector" -}}
app.kubernetes.io/name: reconcilium
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "reconcilium.labels" -}}
{{ include "reconcilium.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "reconcilium.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "reconcilium.labels" . | nindent 2 }}
{{- end }}
