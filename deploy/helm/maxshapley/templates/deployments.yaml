{{- $commands := dict
  "worker" (list "run")
  "server" (list "serve" "--host" "0.0.0.0" "--port" "8000")
  "live" (list "live")
}}
{{- range $part, $args := $commands }}
{{- $own := dict "root" $ "part" $part "args" $args }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "maxshapley.metadata" $own | nindent 2 }}
spec:
  {{- if not (and (eq $part "worker") $.Values.autoscaling.enabled) }}
  replicas: {{ (get $.Values $part).replicas }}
  {{- end }}
  # A wrong key stops a worker only at its first answer, and should stop the rollout too.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels:
      {{- include "maxshapley.selector" $own | nindent 6 }}
  template:
    {{- include "maxshapley.pod" $own | nindent 4 }}
          ports:
            - { name: metrics, containerPort: 9100 }
            {{- if eq $part "server" }}
            - { name: http, containerPort: 8000 }
            {{- end }}
          # The port opens once the services that the part needs have answered.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          # It holds while the LLM or the database is down, when a restart would not help.
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          readinessProbe:
            httpGet: { path: /healthz, port: {{ ternary "http" "metrics" (eq $part "server") }} }
            periodSeconds: 10
            timeoutSeconds: 5
          {{- if eq $part "server" }}
          # Requests still arrive until every node has heard that the pod is leaving.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          {{- end }}
{{- if ne $part "live" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "maxshapley.metadata" $own | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "maxshapley.selector" $own | nindent 6 }}
{{- end }}
{{- end }}
