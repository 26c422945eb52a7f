{{- range $service, $values := .Values.services }}
{{- $it := list $ $service }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "peerage.selector" $it | nindent 6 }}
{{- with $values.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "peerage.name" $ }}-{{ $service }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    {{- if .backlogPerReplica }}
    - type: External
      external:
        metric: {name: peerage_work_backlog, selector: {matchLabels: {kind: distill}}}
        target: {type: AverageValue, averageValue: {{ .backlogPerReplica | quote }}}
    {{- else }}
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
