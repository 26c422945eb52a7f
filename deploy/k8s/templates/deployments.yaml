{{- range $service, $values := .Values.services }}
{{- $it := list $ $service }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "peerage.metadata" $it | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "peerage.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "peerage.selector" $it | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "peerage.podSettings" (list $ 10001) | nindent 6 }}
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "peerage.selector" $it | nindent 14 }}
      # Not a hook: on a first install, a hook would run before the bundled Postgres exists.
      # Migrations take a lock, so every pod may try.
      initContainers:
        - name: migrate
          image: {{ include "peerage.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [peerage, migrate, --wait, "300"]
          env:
            {{- include "peerage.databaseEnv" $ | trim | nindent 12 }}
          resources: {{ toJson $values.resources }}
          {{- include "peerage.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            {{- include "peerage.volumeMounts" $ | nindent 12 }}
      containers:
        - name: {{ $service }}
          image: {{ include "peerage.image" $ | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [peerage, serve, {{ $service }}]
          env:
            {{- include "peerage.env" $it | trim | nindent 12 }}
          envFrom: {{ toJson $.Values.envFrom }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50060}
            - {name: metrics, containerPort: 9464}
            {{- if eq $service "gateway" }}
            - {name: http, containerPort: 8000}
            {{- end }}
          startupProbe: {grpc: {port: 50060}, periodSeconds: 2, failureThreshold: 90}
          readinessProbe: {grpc: {port: 50060}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50060}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          lifecycle:
            # Serves on while the pod's address leaves the load balancers and DNS, which caches for 30 s.
            preStop: {exec: {command: [sleep, "35"]}}
          resources: {{ toJson $values.resources }}
          {{- include "peerage.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            {{- include "peerage.volumeMounts" $ | nindent 12 }}
      volumes:
        {{- include "peerage.volumes" $ | nindent 8 }}
{{- end }}
