{{- range $service, $_ := .Values.services }}
{{- $it := list $ $service }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "peerage.selector" $it | nindent 4 }}
  {{- if eq $service "gateway" }}
  type: {{ $.Values.service.type }}
  ports:
    - {name: http, port: 8000, targetPort: http}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
  {{- else }}
  # Headless: callers see every pod, and balance each call among them.
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc}
  {{- end }}
{{- end }}
