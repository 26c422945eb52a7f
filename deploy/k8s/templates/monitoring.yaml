{{- with .Values.monitoring }}
{{- if .podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "peerage.name" $ }}
  labels: {{ toJson .labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: peerage, app.kubernetes.io/instance: {{ $.Release.Name }}}
  podMetricsEndpoints: [{port: metrics}]
{{- end }}
{{- if .alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "peerage.name" $ }}
  labels: {{ toJson .labels }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "peerage.name" $ }}-dashboard
  labels: {grafana_dashboard: "1"}
data:
  peerage.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}
