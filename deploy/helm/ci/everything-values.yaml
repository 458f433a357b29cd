# Turns on every option, for scripts/check-deploy.
imagePullSecrets: [{ name: registry }]
tlsSecret: trawlnet-tls
bodies: { url: "s3://bucket/bodies" }
coordinator: { replicas: 2 }
worker: { args: [--concurrency, 500] }
