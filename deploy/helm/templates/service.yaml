# Headless: it gives each coordinator a name, and balances nothing.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-coordinator
  labels: {{- include "trawlnet.labels" (list . "coordinator") | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "trawlnet.labels" (list . "coordinator") | nindent 4 }}
  ports:
    - { name: grpc, port: 7700 }
