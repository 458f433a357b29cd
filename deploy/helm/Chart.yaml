apiVersion: v2
name: trawlnet
description: A trawlnet coordinator and its workers, on a PostgreSQL that you provide
version: 0.2.3
appVersion: 0.2.3
kubeVersion: ">= 1.27.0-0"
