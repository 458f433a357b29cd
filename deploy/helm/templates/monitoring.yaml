{{- $monitoring := .Values.monitoring }}
{{- $coordinator := printf "%s-coordinator" .Release.Name }}
{{- if $monitoring.podMonitors }}
{{- range $component := list "coordinator" "worker" }}
{{- $labels := include "trawlnet.labels" (list $ $component) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $.Release.Name }}-{{ $component }}
  labels: {{ merge (fromYaml $labels) $monitoring.labels | toJson }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  podMetricsEndpoints:
    {{- if eq $component "worker" }}
    - port: health
    {{- else }}
    - port: grpc
      authorization:
        credentials: { name: {{ quote $.Values.secret }}, key: worker-token }
      {{- with $.Values.tlsSecret }}
      scheme: https
      tlsConfig:
        ca:
          secret: { name: {{ quote . }}, key: ca.crt }
        # Pods are scraped by address, and all have the same certificate.
        serverName: {{ $coordinator }}-0.{{ $coordinator }}.{{ $.Release.Namespace }}.svc
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- with $monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}-alerts
  labels: {{ merge (include "trawlnet.labels" (list $ "alerts") | fromYaml) $monitoring.labels | toJson }}
spec:
  groups: {{ (fromYaml .).groups | required "Give the rules as --set-file monitoring.rules=deploy/monitoring/alerts.yml." | toJson }}
{{- end }}
