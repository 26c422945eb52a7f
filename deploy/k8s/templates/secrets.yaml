{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "peerage.generatedSecret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "peerage.metadata" (list . "secrets") | nindent 2 }}
  annotations:
    # The volumes outlive an uninstall, and the database's password must outlive it with them.
    helm.sh/resource-policy: keep
data:
  {{- range list "auth-secret" "internal-token" "postgres-password" "nats-password" "qdrant-api-key" }}
  {{ . }}: {{ get $kept . | default (randAlpha 48 | b64enc) }}
  {{- end }}
{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "peerage.metadata" (list . "tls") | nindent 2 }}
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace (include "peerage.tlsSecret" .)).data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  {{- $authority := genCA "peerage-ca" 3650 }}
  {{- $names := list (printf "*.%s.svc" .Release.Namespace) "localhost" }}
  {{- $signed := genSignedCert "peerage" (list "127.0.0.1") $names 3650 $authority }}
  ca.crt: {{ $authority.Cert | b64enc }}
  tls.crt: {{ $signed.Cert | b64enc }}
  tls.key: {{ $signed.Key | b64enc }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "peerage.metadata" (list . "pods") | nindent 2 }}
automountServiceAccountToken: false
