{{- range $protocol := list "http" "grpc" }}
{{- with index $.Values.ingress $protocol }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "peerage.metadata" (list $ $protocol) | nindent 2 }}
  {{- $backend := printf "%s%s" (upper $protocol) (ternary "S" "" $.Values.tls.enabled) }}
  {{- $defaults := dict "nginx.ingress.kubernetes.io/backend-protocol" $backend "nginx.ingress.kubernetes.io/proxy-body-size" "20m" }}
  {{- range list "read" "send" }}
  {{- $_ := set $defaults (printf "nginx.ingress.kubernetes.io/proxy-%s-timeout" .) ($.Values.ingress.timeoutSeconds | default 3600 | int | toString) }}
  {{- end }}
  annotations: {{ merge (deepCopy .annotations) $defaults | toJson }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret | quote }}}]
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "peerage.name" $ }}-gateway, port: {name: {{ $protocol }}}}
{{- end }}
{{- end }}
{{- end }}
