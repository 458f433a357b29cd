# Required: an image that you built from deploy/Dockerfile, with its tag.
image: ""
imagePullSecrets: []

# A Secret with the keys database-url, token and worker-token. Workers get only the last.
secret: trawlnet

# A Secret with tls.crt, tls.key and ca.crt, for *.RELEASE-coordinator.NAMESPACE.svc.
# Without one, the cluster's own traffic is not encrypted.
tlsSecret: ""

bodies:
  # Such as s3://bucket/prefix. Without it, PostgreSQL keeps the bodies.
  url: ""
  # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_ENDPOINT and AWS_REGION.
  secret: trawlnet-s3

log:
  # Or error, warn, debug.
  level: info
  # Or json.
  format: text

# Where traces go, by OTLP over HTTP, such as http://collector:4318.
# If the collector needs headers, add them to the Secret as otlp-headers: NAME=VALUE,...
otlpEndpoint: ""

# For the Prometheus Operator, whose resource definitions must be installed.
monitoring:
  podMonitors: false
  # For a PrometheusRule: --set-file monitoring.rules=deploy/monitoring/alerts.yml
  rules: ""
  # Those by which your Prometheus selects both, such as { release: kube-prometheus-stack }.
  labels: {}

coordinator:
  # One leads, and any others stand by.
  replicas: 1
  resources:
    requests: { cpu: "1", memory: 1Gi }

worker:
  replicas: 4
  # Such as [--concurrency, "500"].
  args: []
  # Longer than any crawl's --timeout, so that the requests in flight can finish.
  drainSeconds: 60
  # With an image that has Chromium, whose sandbox needs user namespaces: a profile that allows them.
  seccompProfile: { type: RuntimeDefault }
  resources:
    requests: { cpu: 500m, memory: 512Mi }
