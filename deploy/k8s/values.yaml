image:
  # Build the Dockerfile at the project's root, and push it where your cluster can pull it.
  repository: peerage
  tag: ""  # The chart's appVersion when empty.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each `existingSecret` names a Secret of yours. The keys it needs are given beside it.

auth:
  existingSecret: ""  # auth-secret, internal-token. Generated when empty, and kept across upgrades.

# With no provider and no baseUrl, memory is verbatim and no text leaves the cluster.
llm:
  provider: ""  # openai, anthropic, gemini, azure, openrouter, ollama, vllm or lmstudio.
  baseUrl: ""  # Needed unless the provider is openai, anthropic, gemini or openrouter.
  model: ""
  existingSecret: ""  # api-key
  windowTokens: 0  # The model's window. Set it for ollama, vllm and lmstudio.
  callsAtOnce: 0  # For each pod. 0 is no limit, or 1 for ollama.
  thinkingTokens: 8000  # Room that a thinking model is given besides its answer.
  reasoningEffort: ""  # Such as none, low or high. Empty leaves it to the provider.
  extraBody: {}  # More fields for each request.

# With no provider and no baseUrl, the embedder inside the image is used.
embedding:
  provider: ""
  baseUrl: ""
  model: ""
  existingSecret: ""  # api-key
  queryPrefix: ""  # For e5 it is "query: ".
  passagePrefix: ""  # For e5 it is "passage: ".

# The embedding endpoint that you are leaving. Its index serves until the new one is built.
previousEmbedding:
  baseUrl: ""
  existingSecret: ""  # api-key

# The proxy that gives OpenAI's chat API a memory. It is off until baseUrl names the provider.
proxy:
  baseUrl: ""  # Such as https://api.openai.com/v1.
  existingSecret: ""  # api-key
  peer: ""  # The user of a request that names none. When empty, such a request is refused.
  briefingTokens: 800
  memorySeconds: 2  # How long a completion waits for memory.

# More variables for every service, such as PEERAGE_LOG_LEVEL or OTEL_EXPORTER_OTLP_ENDPOINT.
env: {}
envFrom: []

tls:
  # Every hop: clients to gateway, between services, and to the bundled stores.
  enabled: false
  # tls.crt, tls.key, ca.crt, valid for *.<namespace>.svc. Generated when empty.
  existingSecret: ""

services:
  gateway:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 10, cpuPercent: 70}
  ingest:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 10, cpuPercent: 70}
  deriver:
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
    # With backlogPerReplica, it scales on the external metric peerage_work_backlog, not on CPU.
    autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 10, cpuPercent: 70, backlogPerReplica: 0}
  context:
    replicas: 1
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
    autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 10, cpuPercent: 70}
  dialectic:
    replicas: 1
    resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 1Gi}}
    autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 10, cpuPercent: 70}

nodeSelector: {}
tolerations: []
podAnnotations: {}

service:
  type: ClusterIP

ingress:
  className: ""
  timeoutSeconds: 3600  # How long ingress-nginx lets a call stay silent. Its own default is 60.
  http: {host: "", annotations: {}, tlsSecret: ""}  # Made when a host is given.
  grpc: {host: "", annotations: {}, tlsSecret: ""}

networkPolicy:
  enabled: true

monitoring:
  podMonitor: false  # These two need the Prometheus operator.
  alertRules: false
  dashboard: false  # A ConfigMap for Grafana's sidecar.
  labels: {}

# Each store is a small single node with a volume, unless `external.existingSecret` or
# `external.url` points at your own. `caSecret` holds the ca.crt that signed its certificate.

postgres:
  external:
    existingSecret: ""  # url, such as postgresql://user:password@host/db?sslmode=require
    caSecret: ""  # Needed for verify-full, which it makes the default, even with a public authority.
  image: postgres:17
  storage: {size: 10Gi, className: ""}
  resources: {requests: {cpu: 250m, memory: 512Mi}}

nats:
  external:
    existingSecret: ""  # url, such as tls://user:password@host:4222
    caSecret: ""
  image: nats:2.11-alpine
  storage: {size: 1Gi, className: ""}
  resources: {requests: {cpu: 50m, memory: 64Mi}}

qdrant:
  external:
    url: ""  # Qdrant 1.19 or later. Give the port: it is 6333 when left out, even for https.
    existingSecret: ""  # api-key
    caSecret: ""
  timeoutSeconds: 30  # For one try of a call.
  image: qdrant/qdrant:v1.19.0-unprivileged
  storage: {size: 10Gi, className: ""}
  resources: {requests: {cpu: 100m, memory: 512Mi}}
