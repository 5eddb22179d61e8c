{{- if .Values.monitoring.enabled }}
{{- range $part := list "worker" "server" "live" }}
{{- $own := dict "root" $ "part" $part }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "maxshapley.metadata" $own | nindent 2 }}
    {{- range $name, $value := $.Values.monitoring.labels }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "maxshapley.selector" $own | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      # The name by which the rules and the dashboard know it.
      relabelings: [{ action: replace, targetLabel: job, replacement: maxshapley-{{ $part }} }]
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "maxshapley.metadata" (dict "root" . "part" "alerts") | nindent 2 }}
    {{- range $name, $value := .Values.monitoring.labels }}
    {{ $name }}: {{ quote $value }}
    {{- end }}
spec:
  {{- /* Of this namespace alone, or another ledger's workers would hide that ours are gone. */}}
  {{- .Files.Get "monitoring/alerts.yaml" | replace "{job" (printf "{namespace=%q, job" .Release.Namespace) | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "maxshapley.metadata" (dict "root" . "part" "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  maxshapley.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
