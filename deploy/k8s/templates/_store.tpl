{{/* A bundled store. Takes a dict of root, name, user, port, and the container's own YAML. */}}
{{- define "peerage.store" -}}
{{- $it := list .root .name }}{{ $values := index .root.Values .name }}
apiVersion: v1
kind: Service
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "peerage.selector" $it | nindent 4 }}
  ports: [{name: {{ .name }}, port: {{ .port }}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ include "peerage.name" .root }}-{{ .name }}
  replicas: 1
  selector:
    matchLabels:
      {{- include "peerage.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "peerage.selector" $it | nindent 8 }}
    spec:
      {{- include "peerage.podSettings" (list .root .user) | nindent 6 }}
      containers:
        - name: {{ .name }}
          image: {{ $values.image | quote }}
          ports: [{containerPort: {{ .port }}}]
          resources: {{ toJson $values.resources }}
          {{- .container | trim | nindent 10 }}
          {{- include "peerage.containerSecurity" .root | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            {{- if eq .name "postgres" }}
            - {name: tmp, mountPath: /var/run/postgresql, subPath: sockets}
            - {name: shm, mountPath: /dev/shm}
            {{- end }}
            {{- include "peerage.volumeMounts" .root | nindent 12 }}
      volumes:
        {{- include "peerage.volumes" .root | nindent 8 }}
        {{- if eq .name "postgres" }}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources: {requests: {storage: {{ $values.storage.size }}}}
{{- end }}
