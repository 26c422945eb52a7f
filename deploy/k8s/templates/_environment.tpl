{{- define "peerage.databaseEnv" -}}
{{- with .Values.postgres.external }}
{{- if .existingSecret }}
{{ include "peerage.fromSecret" (list "PEERAGE_DATABASE_URL" .existingSecret "url") }}
{{- if .caSecret }}
- {name: PGSSLROOTCERT, value: /etc/peerage/postgres-ca/ca.crt}
- {name: PGSSLMODE, value: verify-full}
{{- end }}
{{- else }}
{{ include "peerage.fromSecret" (list "POSTGRES_PASSWORD" (include "peerage.generatedSecret" $) "postgres-password") }}
- name: PEERAGE_DATABASE_URL
  value: postgresql://peerage:$(POSTGRES_PASSWORD)@{{ include "peerage.host" (list $ "postgres") }}:5432/peerage?sslmode={{ ternary "verify-full" "disable" $.Values.tls.enabled }}
{{- if $.Values.tls.enabled }}
- {name: PGSSLROOTCERT, value: /etc/peerage/tls/ca.crt}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "peerage.natsEnv" -}}
{{- with .Values.nats.external }}
{{- if .existingSecret }}
{{ include "peerage.fromSecret" (list "PEERAGE_NATS_URL" .existingSecret "url") }}
{{- if .caSecret }}
- {name: PEERAGE_NATS_CA_FILE, value: /etc/peerage/nats-ca/ca.crt}
{{- end }}
{{- else }}
{{ include "peerage.fromSecret" (list "NATS_PASSWORD" (include "peerage.generatedSecret" $) "nats-password") }}
- name: PEERAGE_NATS_URL
  value: {{ ternary "tls" "nats" $.Values.tls.enabled }}://peerage:$(NATS_PASSWORD)@{{ include "peerage.host" (list $ "nats") }}:4222
{{- if $.Values.tls.enabled }}
- {name: PEERAGE_NATS_CA_FILE, value: /etc/peerage/tls/ca.crt}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "peerage.qdrantEnv" }}
- {name: PEERAGE_QDRANT_TIMEOUT_SECONDS, value: {{ .Values.qdrant.timeoutSeconds | quote }}}
{{- with .Values.qdrant.external }}
{{- if .url }}
- {name: PEERAGE_QDRANT_URL, value: {{ .url | quote }}}
{{- if .existingSecret }}
{{ include "peerage.fromSecret" (list "PEERAGE_QDRANT_API_KEY" .existingSecret "api-key") }}
{{- end }}
{{- if .caSecret }}
- {name: PEERAGE_QDRANT_CA_FILE, value: /etc/peerage/qdrant-ca/ca.crt}
{{- end }}
{{- else }}
- name: PEERAGE_QDRANT_URL
  value: {{ ternary "https" "http" $.Values.tls.enabled }}://{{ include "peerage.host" (list $ "qdrant") }}:6333
{{ include "peerage.fromSecret" (list "PEERAGE_QDRANT_API_KEY" (include "peerage.generatedSecret" $) "qdrant-api-key") }}
{{- if $.Values.tls.enabled }}
- {name: PEERAGE_QDRANT_CA_FILE, value: /etc/peerage/tls/ca.crt}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list prefix values). */}}
{{- define "peerage.modelEnv" -}}
{{- $prefix := first . }}
{{- with last . }}
{{- $address := or .baseUrl (has .provider (list "openai" "anthropic" "gemini" "openrouter")) }}
{{- if and (or .provider .baseUrl .model) (not (and $address .model)) }}
{{- fail (printf "Set both %[1]s.baseUrl and %[1]s.model. For openai, anthropic, gemini and openrouter, %[1]s.provider gives the address." (lower $prefix)) }}
{{- end }}
{{- if .model }}
{{- include "peerage.endpointEnv" (list $prefix .) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list prefix values), and makes a variable of each value. */}}
{{- define "peerage.endpointEnv" -}}
{{- $prefix := first . }}
{{- with last . }}
{{- range $name, $value := omit . "existingSecret" }}
{{- if toString $value }}
- {name: PEERAGE_{{ $prefix }}_{{ snakecase $name | upper }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end }}
{{- if .existingSecret }}
{{ include "peerage.fromSecret" (list (printf "PEERAGE_%s_API_KEY" $prefix) .existingSecret "api-key") }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list $ service). A service is given only the secrets that it uses. */}}
{{- define "peerage.env" -}}
{{- $ := first . }}{{ $service := last . }}
- {name: PEERAGE_HOST, value: 0.0.0.0}
- {name: PEERAGE_GRPC_PORT, value: "50051"}
- {name: PEERAGE_HEALTH_PORT, value: "50060"}
- {name: PEERAGE_METRICS_PORT, value: "9464"}
{{- range list "ingest" "deriver" "context" "dialectic" }}
- name: PEERAGE_{{ upper . }}_ADDRESS
  value: dns:///{{ include "peerage.host" (list $ .) }}:50051
{{- end }}
{{ include "peerage.fromSecret" (list "PEERAGE_INTERNAL_TOKEN" (include "peerage.authSecret" $) "internal-token") }}
{{- include "peerage.databaseEnv" $ }}
{{- include "peerage.natsEnv" $ }}
{{- if eq $service "gateway" }}
- {name: PEERAGE_HTTP_PORT, value: "8000"}
{{ include "peerage.fromSecret" (list "PEERAGE_AUTH_SECRET" (include "peerage.authSecret" $) "auth-secret") }}
{{- if $.Values.proxy.baseUrl }}
{{- include "peerage.endpointEnv" (list "PROXY" $.Values.proxy) }}
{{- end }}
{{- else if eq $service "context" }}
{{- include "peerage.qdrantEnv" $ }}
{{- include "peerage.modelEnv" (list "EMBEDDING" $.Values.embedding) }}
{{- with $.Values.previousEmbedding }}
{{- if .baseUrl }}
- {name: PEERAGE_PREVIOUS_EMBEDDING_BASE_URL, value: {{ .baseUrl | quote }}}
{{- if .existingSecret }}
{{ include "peerage.fromSecret" (list "PEERAGE_PREVIOUS_EMBEDDING_API_KEY" .existingSecret "api-key") }}
{{- end }}
{{- end }}
{{- end }}
{{- else if ne $service "ingest" }}
{{- include "peerage.modelEnv" (list "LLM" $.Values.llm) }}
{{- end }}
{{- if $.Values.tls.enabled }}
- {name: PEERAGE_TLS_CERT_FILE, value: /etc/peerage/tls/tls.crt}
- {name: PEERAGE_TLS_KEY_FILE, value: /etc/peerage/tls/tls.key}
- {name: PEERAGE_TLS_CA_FILE, value: /etc/peerage/tls/ca.crt}
{{- end }}
{{- range $name, $value := $.Values.env }}
- {name: {{ $name | quote }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end }}
