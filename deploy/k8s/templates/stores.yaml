{{- define "peerage.postgresContainer" }}
args:
  - --jit=off
  - --max_connections=300
  {{- if .Values.tls.enabled }}
  - --ssl=on
  - --ssl_cert_file=/etc/peerage/tls/tls.crt
  - --ssl_key_file=/etc/peerage/tls/tls.key
  {{- end }}
env:
  - {name: PGDATA, value: /data/postgres}
  - {name: POSTGRES_USER, value: peerage}
  {{- include "peerage.fromSecret" (list "POSTGRES_PASSWORD" (include "peerage.generatedSecret" .) "postgres-password") | nindent 2 }}
readinessProbe: {exec: {command: [pg_isready, --host, 127.0.0.1, --username, peerage]}, periodSeconds: 5}
{{- end }}

{{- define "peerage.natsContainer" }}
command: [nats-server]
args:
  - --jetstream
  - --store_dir=/data
  - --port=4222
  - --user=peerage
  - --pass=$(NATS_PASSWORD)
  {{- if .Values.tls.enabled }}
  - --tls
  - --tlscert=/etc/peerage/tls/tls.crt
  - --tlskey=/etc/peerage/tls/tls.key
  {{- end }}
env:
  {{- include "peerage.fromSecret" (list "NATS_PASSWORD" (include "peerage.generatedSecret" .) "nats-password") | nindent 2 }}
readinessProbe: {tcpSocket: {port: 4222}, periodSeconds: 5}
{{- end }}

{{- define "peerage.qdrantContainer" }}
env:
  - {name: QDRANT__STORAGE__STORAGE_PATH, value: /data/storage}
  - {name: QDRANT__STORAGE__SNAPSHOTS_PATH, value: /data/snapshots}
  - {name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized}
  - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
  {{- include "peerage.fromSecret" (list "QDRANT__SERVICE__API_KEY" (include "peerage.generatedSecret" .) "qdrant-api-key") | nindent 2 }}
  {{- if .Values.tls.enabled }}
  - {name: QDRANT__SERVICE__ENABLE_TLS, value: "true"}
  - {name: QDRANT__TLS__CERT, value: /etc/peerage/tls/tls.crt}
  - {name: QDRANT__TLS__KEY, value: /etc/peerage/tls/tls.key}
  - {name: QDRANT__TLS__CA_CERT, value: /etc/peerage/tls/ca.crt}
  {{- end }}
readinessProbe: {tcpSocket: {port: 6333}, periodSeconds: 5}
{{- end }}

{{- if not .Values.postgres.external.existingSecret }}
---
{{ include "peerage.store" (dict "root" . "name" "postgres" "user" 999 "port" 5432 "container" (include "peerage.postgresContainer" .)) }}
{{- end }}
{{- if not .Values.nats.external.existingSecret }}
---
{{ include "peerage.store" (dict "root" . "name" "nats" "user" 1000 "port" 4222 "container" (include "peerage.natsContainer" .)) }}
{{- end }}
{{- if not .Values.qdrant.external.url }}
---
{{ include "peerage.store" (dict "root" . "name" "qdrant" "user" 1000 "port" 6333 "container" (include "peerage.qdrantContainer" .)) }}
{{- end }}
