{{- $labels := include "trawlnet.labels" (list . "worker") -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.worker.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "trawlnet.pod" (list . .Values.worker.seccompProfile) | nindent 6 }}
      terminationGracePeriodSeconds: {{ .Values.worker.drainSeconds }}
      # The pod's own first process then reaps what an ended Chromium leaves.
      shareProcessNamespace: true
      containers:
        - name: worker
          {{- include "trawlnet.container" . | nindent 10 }}
          args: {{ concat (list "worker" "--health" "0.0.0.0:7701") .Values.worker.args | toStrings | toJson }}
          env:
            - name: TRAWLNET_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.secret }}, key: worker-token }
            {{- include "trawlnet.clientEnv" . | nindent 12 }}
            {{- include "trawlnet.telemetryEnv" . | nindent 12 }}
          ports:
            - { name: health, containerPort: 7701 }
          readinessProbe:
            httpGet: { path: /healthz, port: health }
          livenessProbe:
            httpGet: { path: /healthz, port: health }
            timeoutSeconds: 5
            failureThreshold: 12
          resources: {{ toJson .Values.worker.resources }}
      volumes:
        - { name: tmp, emptyDir: {} }
      {{- with .Values.tlsSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            # Not the coordinator's key.
            items: [{ key: ca.crt, path: ca.crt }]
      {{- end }}
