{{/* Takes (list $ COMPONENT). */}}
{{- define "trawlnet.labels" -}}
app.kubernetes.io/name: trawlnet
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Every coordinator by its own name, because a client must be able to find the one that leads. */}}
{{- define "trawlnet.coordinators" -}}
{{- $name := printf "%s-coordinator" .Release.Name }}
{{- range $n := until (int .Values.coordinator.replicas) }}
{{- if $n }},{{ end }}
{{- if $.Values.tlsSecret }}https{{ else }}http{{ end }}://{{ $name }}-{{ $n }}.{{ $name }}.{{ $.Release.Namespace }}.svc:7700
{{- end }}
{{- end }}

{{/* What both kinds of pod share. Takes (list $ SECCOMP_PROFILE). */}}
{{- define "trawlnet.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {{ toJson (last .) }}
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What both kinds of container share. */}}
{{- define "trawlnet.container" -}}
image: {{ required "Set image to one that you built from deploy/Dockerfile." .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- if .Values.bodies.url }}
envFrom:
  - secretRef: { name: {{ quote .Values.bodies.secret }} }
{{- end }}
volumeMounts:
  - { name: tmp, mountPath: /tmp }
{{- if .Values.tlsSecret }}
  - { name: tls, mountPath: /tls, readOnly: true }
{{- end }}
{{- end }}

{{/* How to reach the coordinators, for workers and for commands run with `kubectl exec`. */}}
{{- define "trawlnet.clientEnv" -}}
- name: TRAWLNET_COORDINATOR
  value: {{ include "trawlnet.coordinators" . | quote }}
{{- if .Values.tlsSecret }}
- name: TRAWLNET_COORDINATOR_CA
  value: /tls/ca.crt
{{- end }}
{{- end }}

{{/* Logs and traces, for both kinds of container. */}}
{{- define "trawlnet.telemetryEnv" -}}
- name: TRAWLNET_LOG_LEVEL
  value: {{ .Values.log.level | default "info" | quote }}
- name: TRAWLNET_LOG_FORMAT
  value: {{ .Values.log.format | default "text" | quote }}
{{- with .Values.otlpEndpoint }}
- name: OTEL_EXPORTER_OTLP_ENDPOINT
  value: {{ quote . }}
- name: OTEL_EXPORTER_OTLP_HEADERS
  valueFrom:
    secretKeyRef: { name: {{ quote $.Values.secret }}, key: otlp-headers, optional: true }
{{- end }}
{{- end }}
