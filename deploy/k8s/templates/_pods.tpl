{{/* Takes (list $ user). It meets the "restricted" pod security level. */}}
{{- define "peerage.podSettings" -}}
{{- $ := first . -}}
automountServiceAccountToken: false
serviceAccountName: {{ include "peerage.name" $ }}-pods
{{- /* Service links would add PEERAGE_ variables, and Peerage refuses the ones it does not know. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
nodeSelector: {{ toJson $.Values.nodeSelector }}
tolerations: {{ toJson $.Values.tolerations }}
{{- end }}

{{- define "peerage.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes (list variable secret key). */}}
{{- define "peerage.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom: {secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}}
{{- end }}

{{/* The Secrets that are mounted as files, by folder, as JSON. */}}
{{- define "peerage.certificates" -}}
{{- $found := dict }}
{{- if .Values.tls.enabled }}{{ $_ := set $found "tls" (include "peerage.tlsSecret" .) }}{{ end }}
{{- range $store := list "postgres" "nats" "qdrant" }}
{{- with (index $.Values $store).external.caSecret }}{{ $_ := set $found (printf "%s-ca" $store) . }}{{ end }}
{{- end }}
{{- toJson $found }}
{{- end }}

{{- define "peerage.volumes" -}}
- {name: tmp, emptyDir: {}}
{{- range $folder, $secret := include "peerage.certificates" . | fromJson }}
{{- /* Postgres takes a key only if others cannot read it. */}}
- {name: {{ $folder }}, secret: {secretName: {{ $secret | quote }}, defaultMode: 288}}
{{- end }}
{{- end }}

{{- define "peerage.volumeMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- range $folder, $_ := include "peerage.certificates" . | fromJson }}
- {name: {{ $folder }}, mountPath: /etc/peerage/{{ $folder }}, readOnly: true}
{{- end }}
{{- end }}
