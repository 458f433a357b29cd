{{- $labels := include "trawlnet.labels" (list . "coordinator") -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-coordinator
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.coordinator.replicas }}
  serviceName: {{ .Release.Name }}-coordinator
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "trawlnet.pod" (list . (dict "type" "RuntimeDefault")) | nindent 6 }}
      containers:
        - name: coordinator
          {{- include "trawlnet.container" . | nindent 10 }}
          args: [coordinator, --listen, "0.0.0.0:7700"]
          env:
            - name: TRAWLNET_DB
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.secret }}, key: database-url }
            - name: TRAWLNET_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.secret }}, key: token }
            - name: TRAWLNET_WORKER_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.secret }}, key: worker-token }
            {{- with .Values.bodies.url }}
            - name: TRAWLNET_BODIES
              value: {{ quote . }}
            {{- end }}
            {{- if .Values.tlsSecret }}
            - name: TRAWLNET_TLS_CERT
              value: /tls/tls.crt
            - name: TRAWLNET_TLS_KEY
              value: /tls/tls.key
            {{- end }}
            {{- include "trawlnet.clientEnv" . | nindent 12 }}
            {{- include "trawlnet.telemetryEnv" . | nindent 12 }}
          ports:
            - { name: grpc, containerPort: 7700 }
          readinessProbe:
            {{- if .Values.tlsSecret }}
            # Kubernetes' gRPC probe does not speak TLS.
            httpGet: { path: /healthz, port: grpc, scheme: HTTPS }
            {{- else }}
            grpc: { port: 7700 }
            {{- end }}
          livenessProbe:
            httpGet: { path: /healthz, port: grpc, scheme: {{ if .Values.tlsSecret }}HTTPS{{ else }}HTTP{{ end }} }
            timeoutSeconds: 5
            failureThreshold: 12
          resources: {{ toJson .Values.coordinator.resources }}
      volumes:
        - { name: tmp, emptyDir: {} }
      {{- with .Values.tlsSecret }}
        - name: tls
          secret: { secretName: {{ quote . }} }
      {{- end }}
