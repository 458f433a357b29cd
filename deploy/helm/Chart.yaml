apiVersion: v2
name: trawlnet
description: A trawlnet coordinator and its workers, on a PostgreSQL that you provide
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.27.0-0"
