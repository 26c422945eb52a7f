{{/* Short enough that every name made from it fits in 63 characters. */}}
{{- define "peerage.name" -}}
{{- if contains "peerage" .Release.Name }}{{ .Release.Name | trunc 40 | trimSuffix "-" }}
{{- else }}{{ .Release.Name | trunc 32 | trimSuffix "-" }}-peerage{{ end -}}
{{- end }}

{{/* Each of these takes (list $ component). */}}
{{- define "peerage.host" -}}
{{ include "peerage.name" (first .) }}-{{ last . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- define "peerage.selector" -}}
app.kubernetes.io/name: peerage
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "peerage.metadata" -}}
name: {{ include "peerage.name" (first .) }}-{{ last . }}
labels:
  {{- include "peerage.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "peerage.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "peerage.generatedSecret" -}}{{ include "peerage.name" . }}-secrets{{- end }}

{{- define "peerage.authSecret" -}}
{{ .Values.auth.existingSecret | default (include "peerage.generatedSecret" .) }}
{{- end }}

{{- define "peerage.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (printf "%s-tls" (include "peerage.name" .)) }}
{{- end }}
