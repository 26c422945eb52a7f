apiVersion: v1
kind: Pod
metadata:
  {{- include "peerage.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  {{- include "peerage.podSettings" (list . 10001) | nindent 2 }}
  containers:
    - name: health
      image: {{ include "peerage.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      # The gateway answers 200 only when it can reach all four of the other services.
      command:
        - python
        - -c
        - import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1], timeout=30).read().decode())
        - {{ ternary "https" "http" .Values.tls.enabled }}://{{ include "peerage.host" (list . "gateway") }}:8000/health
      {{- if .Values.tls.enabled }}
      env: [{name: SSL_CERT_FILE, value: /etc/peerage/tls/ca.crt}]
      {{- end }}
      resources: {requests: {cpu: 10m, memory: 32Mi}}
      {{- include "peerage.containerSecurity" . | nindent 6 }}
      volumeMounts:
        {{- include "peerage.volumeMounts" . | nindent 8 }}
  volumes:
    {{- include "peerage.volumes" . | nindent 4 }}
