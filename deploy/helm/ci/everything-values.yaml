# Turns on every option, for scripts/check-deploy.
imagePullSecrets: [{ name: registry }]
tlsSecret: trawlnet-tls
bodies: { url: "s3://bucket/bodies" }
coordinator: { replicas: 2 }
worker: { args: [--concurrency, 500] }
log: { level: debug, format: json }
otlpEndpoint: http://collector:4318
monitoring: { podMonitors: true, labels: { release: prometheus } }
