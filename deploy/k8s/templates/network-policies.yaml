{{- if .Values.networkPolicy.enabled }}
{{- $all := keys .Values.services | sortAlpha }}
{{- $callers := dict "ingest" $all "deriver" $all "context" $all "dialectic" (list "gateway") "postgres" $all "nats" $all "qdrant" (list "context") }}
{{- $ports := dict "postgres" 5432 "nats" 4222 "qdrant" 6333 }}
{{- range $component := concat $all (keys $ports | sortAlpha) }}
{{- $it := list $ $component }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "peerage.selector" $it | nindent 6 }}
  # Egress is left open: models, webhooks and external stores may be anywhere.
  policyTypes: [Ingress]
  ingress:
    {{- if eq $component "gateway" }}
    - ports: [{port: 8000}, {port: 50051}]
    {{- else }}
    - ports: [{port: {{ get $ports $component | default 50051 }}}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: peerage, app.kubernetes.io/instance: {{ $.Release.Name }}}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: {{ get $callers $component | toJson }}}
    {{- end }}
    {{- if has $component $all }}
    - ports: [{port: 9464}, {port: 50060}]
    {{- end }}
{{- end }}
{{- end }}
