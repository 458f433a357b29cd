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
